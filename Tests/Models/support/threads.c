#include "fiber/switch.h"
#include "stand_ins.h"
#include "task/drive.h"

#ifndef ORDER_OF_SWITCH /* see finish_switch */
#define ORDER_OF_SWITCH __ATOMIC_RELAXED
#endif

enum { MOST_COROUTINES = 2 };

static struct {
    union {
        cco_thread record;
        cco_task_state layers;
    };
    cco_fiber root;
    cco_fiber *switching_to;
    uintptr_t switch_value;
} threads[CHECK_THREADS];

static struct {
    cco_coroutine record;
    cco_fiber fiber;
    void (*body)(void);
} coroutines[MOST_COROUTINES];

static int coroutine_count;
static void *no_swift_word;

/* A fiber's `serial` holds the number of its stack in the checker. */
cco_thread *model_spawn(void (*main)(void *), void *argument) {
    int number = check_spawn(main, argument);
    cco_thread *thread = &threads[number].record;
    threads[number].root = (cco_fiber){.region = &cco_root_region, .serial = check_stack_of(number)};
    thread->fiber = thread->root = &threads[number].root;
    thread->number = number + 1;
    cco_tasks_of(thread)->full_budget = CCO_BUDGET;
    cco_fibers_of(thread)->prepared = true;
    for (int i = 0; i < CCO_WATCHED_WORDS; i++) cco_fibers_of(thread)->watched_words[i] = &no_swift_word;
    for (int i = 0; i < CCO_SWIFT_WORDS; i++) cco_fibers_of(thread)->swift_words[i] = &no_swift_word;
    return thread;
}

void check_will_run(int thread) { cco_thread_record = &threads[thread].record; }

/* Only for the code that sets a scenario up. */
cco_thread *cco_thread_attach(void) { return &threads[0].record; }

/* The assembly stores the new fiber once it is on that fiber's stack. The run script finds the order in the source. */
static uintptr_t finish_switch(void) {
    cco_thread *thread = cco_this_thread();
    __atomic_store_n(&thread->fiber, threads[thread->number - 1].switching_to, ORDER_OF_SWITCH);
    uintptr_t value = threads[thread->number - 1].switch_value;
    threads[thread->number - 1].switch_value = 0;
    return value;
}

/* `stack_pointer` stands for the saved registers, so resuming a fiber that may not have saved them is a race. */
uintptr_t cco_switch_stacks(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread) {
    from->stack_pointer = from;
    to->stack_pointer = NULL;
    threads[thread->number - 1].switching_to = to;
    threads[thread->number - 1].switch_value = value;
    check_switch_stack((int)to->serial);
    return finish_switch();
}

cco_status cco_switch_stacks_for_status(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread) {
    return (cco_status)cco_switch_stacks(from, to, value, thread);
}

static void begin_coroutine(void *body) {
    finish_switch();
    assert(cco_this_thread()->budget > 0 && "model_spawn lacks something that cco_thread_attach sets");
    (*(void (**)(void))body)();
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    cco_loop *loop = coroutine->ready.waiter.loop;
    if (loop) { /* it ends in place, as in task/life.c */
        cco_fiber *resumer = coroutine->resumer;
        cco_coroutine_end(coroutine, thread);
        cco_fiber_exit exit = cco_exit_to_successor(loop, thread, resumer);
        cco_switch_stacks(thread->fiber, exit.to, exit.value, thread);
    }
    cco_depart(thread, CCO_ENDED);
    assert(!"resumed after its end");
}

cco_coroutine *model_coroutine(void (*body)(void), cco_scheduler *scheduler, cco_loop *loop) {
    assert(coroutine_count < MOST_COROUTINES);
    int index = coroutine_count++;
    cco_coroutine *coroutine = &coroutines[index].record;
    coroutines[index].body = body;
    coroutines[index].fiber = (cco_fiber){.coroutine = coroutine,
                                          .region = &coroutine->region,
                                          .serial = check_create_stack(begin_coroutine, &coroutines[index].body)};
    coroutine->fiber = coroutine->ready.top = &coroutines[index].fiber;
    coroutine->ready.waiter.wake = cco_coroutine_wake;
    coroutine->ready.waiter.loop = loop;
    coroutine->scheduler = scheduler;
    cco_region_init(&coroutine->region, CCO_REGION_COROUTINE, &coroutine->ready.waiter);
    check_declare_lock(&coroutine->region.lock);
    return coroutine;
}

/* The writes stand for freeing the record, so that any use which may come later is a race. */
void cco_coroutine_end(cco_coroutine *coroutine, cco_thread *thread) {
    (void)thread;
    assert(!model_has_ended(coroutine));
    coroutine->departure = CCO_ENDED;
    coroutine->ready.top = NULL;
    coroutine->ready.waiter.loop = NULL;
    CCO_STORE(coroutine->finished, true, relaxed);
}

bool model_has_ended(cco_coroutine *coroutine) { return CCO_LOAD(coroutine->finished, relaxed); }

/* A turn of a spin that failed has changed nothing. */
void cco_back_off(unsigned attempt) {
    (void)attempt;
    check_retry();
}

void cco_spin_lock_contended(cco_spin *spin) {
    (void)spin;
    check_retry();
}

/* No observer is switched on, whatever the environment says. */
void cco_read_switches(void) {}
