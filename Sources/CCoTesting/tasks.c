/* Turns Swift's jobs into an exploration's steps.
 *
 * The replaced executors see a Task when it starts and when it wakes. That is not enough: a Task takes a free actor
 * without telling any executor, so two calls to one would be a single step. Compiled code asks for every such hop
 * through swift_task_switch. This file replaces that, and first sends the Task to an executor called the gate. There it
 * holds no actor and waits its turn, and then it makes the hop that it asked for. */
#include "originals.h"
#include "run.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cct_resume resume;
    cct_executor target;
    bool prefers_executor;
} hop;

typedef struct {
    cct_job *job;
    bool is_for_main_actor;
    hop hop; /* `resume` is NULL unless it waits at the gate */
} ready_job;

typedef struct {
    cct_job *task;
    cct_context *context;
} created_task;

SWIFT_ASYNC_CALL void swift_task_switch(SWIFT_CONTEXT cct_context *context, cct_resume resume, void *identity,
                                        uintptr_t implementation);
SWIFT_CALL created_task swift_task_create(size_t flags, void *options, void *result_type, void *entry, void *captures);

static cct_executor main_executor;
static cct_executor gate;
static const void *exchange;
/* On its way from swift_task_switch to the gate, or from the gate to continue_hop. */
static _Thread_local hop hop_in_hand;

void cct_set_executors(cct_executor main, cct_executor new_gate, const void *exchange_class) {
    main_executor = main;
    gate = new_gate;
    exchange = exchange_class;
}

static void welcome_back(cct_run *run, cco_strand *strand) {
    if (strand->is_away) run->outside_work--;
    strand->is_away = false;
}

static void begin_watching(cct_run *run, cct_job *task) {
    run->running = swift_retain(task);
    run->has_entered_actor = run->is_ready_again = false;
    task->queue_link = run;
}

/* Says how and where the step's Task stopped. If it went to an executor that is not ours it may be running already, and
 * its frames must be left alone. */
static void end_watching(cct_run *run) {
    cct_job *task = run->running;
    if (!task) return;
    run->running = NULL;
    cco_step *step = cco_exploration_current_step(run->exploration);
    cco_strand *strand = cct_run_adopt(run, task);
    if (cct_task_is_finished(task)) {
        *step = (cco_step){.strand = step->strand, .is_forced = step->is_forced, .time = step->time};
        cct_run_forget(strand);
    } else if (task->queue_link == run || run->is_ready_again) {
        if (step->place.count == 0) step->place = cct_async_backtrace(task->resume, task->context);
    } else if (run->has_entered_actor && cco_exploration_has_lone_job(run->exploration)) {
        step->end = CCO_STEP_COULD_GO_ON; /* it is in the actor's queue, which that job serves */
        step->place = strand->last_step.place;
    } else if (run->has_entered_actor) {
        cct_run_note_escape(run, CCT_ESCAPE_EXECUTOR, NULL, strand->last_step.place);
        strand->is_away = true;
        run->outside_work++;
    }
    swift_release(task);
}

static bool is_actor_job(const cct_job *job) {
    return cct_kind_of(job) >= CCT_KIND_ACTOR_FIRST && cct_kind_of(job) <= CCT_KIND_ACTOR_LAST;
}

static void run_job(void *job, void *context) {
    (void)job;
    ready_job ready = *(ready_job *)context;
    free(context);
    cct_run *run = cct_run_of_thread;
    cco_step *step = cco_exploration_current_step(run->exploration);
    if (cct_kind_of(ready.job) == CCT_KIND_TASK) {
        if (run->drops_tasks) return;
        cco_strand *strand = cct_run_adopt(run, ready.job);
        if (step->strand != strand) cco_exploration_pass_step_to(run->exploration, strand);
        welcome_back(run, strand);
        begin_watching(run, ready.job);
        step->end = CCO_STEP_WAITS;
    } else if (is_actor_job(ready.job)) {
        run->is_serving_actor = true;
    } else if (cct_kind_of(ready.job) == CCT_KIND_YIELD) {
        step->end = CCO_STEP_COULD_GO_ON; /* this job only queues the Task that yielded */
        step->place = step->strand->last_step.place;
    }
    hop_in_hand = ready.hop;
    cct_executor executor = ready.is_for_main_actor ? main_executor : (cct_executor){NULL, 0};
    if (ready.hop.prefers_executor) {
        /* swift_job_run would let the Task believe that it is on that executor already. */
        swift_job_run_on_serial_and_task_executor(ready.job, NULL, 0, NULL, 0);
    } else {
        swift_job_run(ready.job, executor.identity, executor.implementation);
    }
    end_watching(run);
    run->is_serving_actor = false;
}

static ready_job *copy_of(ready_job ready) {
    ready_job *copy = malloc(sizeof *copy);
    if (!copy) abort();
    *copy = ready;
    return copy;
}

static void submit(cct_run *run, cco_strand *strand, ready_job ready) {
    cco_exploration_submit(run->exploration, strand, ready.is_for_main_actor, run_job, ready.job, copy_of(ready));
}

static bool enqueue_task(cct_run *run, ready_job ready) {
    uint32_t owner = cct_owner_of(ready.job);
    bool is_new = owner == 0 && run && !cct_task_has_started(ready.job) && !cct_is_visitor(run);
    if (is_new || (run && owner == run->serial)) {
        run->is_ready_again |= ready.job == run->running;
        if (!run->drops_tasks) submit(run, cct_run_adopt(run, ready.job), ready);
        return true;
    }
    if (owner == 0) return false;
    cct_run *home = cct_run_lock(owner);
    if (!home) return true; /* its run is over, and took what the Task may refer to with it */
    cco_exploration_post(home->exploration, run_job, ready.job, copy_of(ready));
    cct_run_unlock();
    return true;
}

bool cct_enqueue(void *address, bool is_for_main_actor) {
    ready_job ready = {.job = address, .is_for_main_actor = is_for_main_actor};
    cct_run *run = cct_run_driven();
    if (cct_kind_of(ready.job) == CCT_KIND_TASK) return enqueue_task(run, ready);
    if (!run || cct_is_visitor(run)) return false;
    cco_step *step = cco_exploration_current_step(run->exploration);
    if (cct_kind_of(ready.job) == CCT_KIND_YIELD && step->strand) {
        step->end = CCO_STEP_PAUSED;
        submit(run, step->strand, ready);
    } else {
        submit(run, cco_exploration_add_strand(run->exploration, CCO_STRAND_JOB), ready);
    }
    return true;
}

bool cct_enqueue_at_gate(void *address) {
    return enqueue_task(cct_run_driven(), (ready_job){.job = address, .hop = hop_in_hand});
}

/* The job is a Task of the runtime's own that only wakes the sleeper, so it needs no step to itself. */
static void end_sleep(void *job) { swift_job_run(job, NULL, 0); }

void cct_enqueue_after(void *job, int64_t nanoseconds) {
    cco_exploration_after(cct_run_of_thread->exploration, nanoseconds, end_sleep, job);
}

/* An actor's job, or that of an executor which a Task prefers, does not say which Task it runs. The first hop does. */
static void credit_step(cct_run *run, cct_job *task) {
    cco_step *step = cco_exploration_current_step(run->exploration);
    if (task == run->running || !step->strand) return;
    if (!run->is_serving_actor && step->strand->kind != CCO_STRAND_JOB) return;
    end_watching(run);
    cco_strand *strand = cct_run_adopt(run, task);
    cco_exploration_pass_step_to(run->exploration, strand);
    welcome_back(run, strand);
    step->end = CCO_STEP_WAITS;
    /* That of an `async let` could be freed by the next Task in the actor's queue. */
    if (run->is_serving_actor && !(task->flags & CCT_IS_ASYNC_LET)) begin_watching(run, task);
}

/* The program's own code is built as this file is. A shared library's is taken to be optimised. */
static bool is_unoptimised(cct_resume code) {
#ifdef __OPTIMIZE__
    (void)code;
    return false;
#else
    extern const char __executable_start[], __etext[];
    return (uintptr_t)code >= (uintptr_t)__executable_start && (uintptr_t)code < (uintptr_t)__etext;
#endif
}

/* Between two calls to one actor the compiler may drop the hop away, since nothing there needs it. What is left is the
 * same frame asking for the same actor twice. A frame on the actor asks again only after a callee has, or a wait;
 * but once callees are inlined the two cannot be told apart. */
static bool hops_again(cco_strand *strand, const cct_context *context, cct_resume resume) {
    uintptr_t frame[2] = {(uintptr_t)context, (uintptr_t)context->resume_parent};
    bool is_same = memcmp(strand->last_hop, frame, sizeof frame) == 0;
    memcpy(strand->last_hop, frame, sizeof frame);
    return is_same && strand->last_step.end == CCO_STEP_COULD_GO_ON && is_unoptimised(resume);
}

/* On an actor, a call to that same actor is no chance for anyone else. Off any, other threads could always come in
 * between; but a Task that was started immediately has been promised its caller's thread until it really waits. */
static bool stops_at_gate(cct_context *context, hop wanted) {
    cct_job *task = swift_task_getCurrent();
    if (!task) return false;
    cct_run *run = cct_run_driven();
    uint32_t owner = cct_owner_of(task);
    if (!run && owner == 0) return false;
    bool changes = swift_task_getCurrentExecutor().identity != wanted.target.identity;
    if (!run || owner != run->serial)
        return changes && (owner != 0 || (!wanted.target.identity && cct_is_visitor(run)));
    credit_step(run, task);
    cco_step *step = cco_exploration_current_step(run->exploration);
    cco_strand *strand = cct_run_adopt(run, task);
    if (step->strand != strand) return changes;
    const char *name = strand->name ? NULL : swift_task_getCurrentTaskName();
    if (name) strand->name = strdup(name);
    if (!hops_again(strand, context, wanted.resume) && !changes && wanted.target.identity) return false;
    step->end = CCO_STEP_COULD_GO_ON;
    step->place = cct_async_backtrace(wanted.resume, context);
    return true;
}

/* An executor is an object, whose first word is its class. */
static bool is_users_actor(cct_executor executor) {
    return executor.identity && *(const void **)executor.identity != exchange;
}

static SWIFT_ASYNC_CALL void continue_hop(SWIFT_CONTEXT cct_context *context) {
    hop wanted = hop_in_hand;
    cct_run *run = cct_run_of_thread;
    run->has_entered_actor = is_users_actor(wanted.target);
    if (wanted.target.identity == main_executor.identity) {
        cco_step *step = cco_exploration_current_step(run->exploration);
        step->end = CCO_STEP_COULD_GO_ON;
        step->place = step->strand->last_step.place;
    }
    /* With the macro inside it, the call below would be no tail call. */
    __typeof__(swift_task_switch) *original = CCT_ORIGINAL(swift_task_switch);
    return original(context, wanted.resume, wanted.target.identity, wanted.target.implementation);
}

CCT_WEAK_REPLACEMENT SWIFT_ASYNC_CALL void swift_task_switch(SWIFT_CONTEXT cct_context *context, cct_resume resume,
                                                             void *identity, uintptr_t implementation) {
    __typeof__(swift_task_switch) *original = CCT_ORIGINAL(swift_task_switch);
    hop wanted = {resume, {identity, implementation}, false};
    if (!stops_at_gate(context, wanted)) return original(context, resume, identity, implementation);
    wanted.prefers_executor = swift_task_getPreferredTaskExecutor().identity != NULL;
    hop_in_hand = wanted;
    /* A visitor goes from the gate back to the real threads, which is where it asked to go. */
    bool is_visitor = cct_owner_of(swift_task_getCurrent()) == 0;
    return original(context, is_visitor ? resume : continue_hop, gate.identity, gate.implementation);
}

/* A Task that prefers an executor is left alone: it may be co_await's, which is lent its coroutine's values. */
static bool starts_without_locals(size_t flags, const cct_option *option) {
    for (; option; option = option->next) {
        switch (option->flags & 0xff) {
        case CCT_OPTION_GROUP:
        case CCT_OPTION_ASYNC_LET:
        case CCT_OPTION_ASYNC_LET_WITH_BUFFER:
        case CCT_OPTION_UNOWNED_EXECUTOR:
        case CCT_OPTION_OWNED_EXECUTOR: return false;
        default: break;
        }
    }
    return !(flags & CCT_CREATE_WITH_LOCALS);
}

/* A Task that starts on an actor, or immediately, comes to no executor of ours first. */
CCT_WEAK_REPLACEMENT SWIFT_CALL created_task swift_task_create(size_t flags, void *options, void *result_type,
                                                               void *entry, void *captures) {
    __typeof__(swift_task_create) *original = CCT_ORIGINAL(swift_task_create);
    cct_run *run = cct_run_driven();
    if (!run || run->drops_tasks || cct_is_visitor(run)) return original(flags, options, result_type, entry, captures);
    /* Swift Testing finds its test through task-local values, so a detached Task is given the driver's. */
    void *creator = run->driver;
    bool poses = run->shares_locals && starts_without_locals(flags, options) && cco_exchange_current_task(&creator);
    created_task created =
        original(flags | (poses ? CCT_CREATE_WITH_LOCALS : 0), options, result_type, entry, captures);
    if (poses) cco_exchange_current_task(&creator);
    cco_strand *strand = cct_run_adopt(run, created.task);
    strand->origin = cct_backtrace();
    if (run->cancels_tasks && strand->object) swift_task_cancel(created.task);
    return created;
}
