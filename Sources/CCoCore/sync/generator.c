/* A generator is a fiber that its consumer switches to directly; no scheduler takes part. During a step it borrows
 * the consumer's coroutine, so when its body waits, that coroutine waits. Its region is its own: only for the length
 * of a wait does it hang under the consumer's, which keeps a step free of locks.
 *
 * Any thread may cancel a generator, and unwinding it then must not enter its stack beside a consumer. So a step goes
 * without the lock only for the thread and the coroutine that both took the last one. A canceller may unwind only if it
 * is that thread or that coroutine, and so knows that no such step is under way. Every other step takes the lock, as
 * the canceller does, and the first to change the phase has the stack. */
#include "sync/generator.h"
#include "fiber/creation.h"
#include "fiber/task_locals.h"
#include "task/scope.h"
#include "task/wait.h"

typedef enum { UNSTARTED, SUSPENDED, RUNNING, FINISHED, UNWINDING } phase;

struct cco_generator {
    cco_fiber *fiber;

    /* Atomic because a canceller may read them from anywhere. */
    _Atomic uint8_t phase;
    _Atomic bool closing; /* cancelled by its owner, so yield no longer returns to a consumer */
    cco_spin lock;
    _Atomic(cco_thread *) last_thread; /* where the last step began or, once it has, ended */
    _Atomic(cco_coroutine *) last_coroutine;
    _Atomic uint64_t last_coroutine_id; /* since that coroutine may have ended, and its address be in use again */
    int32_t steps_to_check;             /* it looks at the clock for a deadline only now and then */
    cco_region region;
    uint64_t serial;
    cco_completion entry;
    void *context;
    cco_task_locals *locals; /* its creator's, until the body starts */
    cco_site site;
    uint8_t stack_class;
};

/* Acquire: whoever finds it suspended or finished sees all that the last to run it did, `last_thread` included. */
CCO_INLINE phase phase_of(cco_generator *generator) { return CCO_LOAD(generator->phase, acquire); }

static cco_fiber_exit run_body(cco_fiber *fiber) {
    cco_generator *generator = fiber->generator;
    cco_task_locals *locals = generator->locals;
    generator->locals = NULL;
    cco_task_locals_enter(locals, generator->entry, generator->context);
    if (generator->region.pending_error) cco_region_report_pending(&generator->region);
    if (phase_of(generator) != UNWINDING) CCO_STORE(generator->phase, FINISHED, relaxed);
    return (cco_fiber_exit){fiber->consumer, CCO_CLOSED};
}

/* `outcome` is what the body's yield returns. */
CCO_INLINE uintptr_t resume(cco_generator *generator, cco_thread *thread, cco_status outcome) {
    cco_fiber *consumer = thread->fiber;
    cco_fiber *fiber = generator->fiber;
    fiber->consumer = consumer;
    fiber->coroutine = consumer->coroutine;
    return cco_fiber_switch(thread, consumer, fiber, outcome);
}

CCO_INLINE uintptr_t take_step(cco_generator *generator, cco_thread *thread) {
    return resume(generator, thread, CCO_LOAD(generator->fiber->region->cancelled, relaxed) ? CCO_CANCELLED : CCO_OK);
}

static cco_status bind_fiber(cco_generator *generator, cco_thread *thread) {
    cco_fiber *fiber = cco_fiber_create(thread, generator->stack_class, run_body);
    if (!fiber) return CCO_OUT_OF_RESOURCES;
    fiber->generator = generator;
    fiber->serial = generator->serial;
    fiber->region = fiber->own_region = &generator->region;
    fiber->site = generator->site;
    generator->fiber = fiber;
    return CCO_OK;
}

CCO_NOINLINE static uintptr_t step_slowly(cco_generator *generator) {
    cco_status status = cco_check_cancellation();
    if (status != CCO_OK) return status;
    cco_thread *thread = cco_this_thread();
    cco_coroutine *consumer = thread->fiber->coroutine;
    cco_thread_prepare(thread);
    cco_spin_lock(&generator->lock);
    phase now = phase_of(generator);
    if (now <= SUSPENDED) {
        CCO_STORE(generator->phase, RUNNING, relaxed);
        CCO_STORE(generator->last_thread, thread, relaxed);
        CCO_STORE(generator->last_coroutine, consumer, relaxed);
        CCO_STORE(generator->last_coroutine_id, consumer ? cco_coroutine_id(consumer) : 0, relaxed);
        generator->steps_to_check = CCO_BUDGET;
    }
    cco_spin_unlock(&generator->lock);
    if (now == FINISHED) return CCO_CLOSED;
    if (now == UNWINDING) return CCO_ABANDONED;
    if (now == RUNNING) return cco_refuse(CCO_MISUSE, "this generator is already running a step");
    if (now == UNSTARTED) {
        status = cco_generator_is_cancelled(generator) ? CCO_CLOSED : bind_fiber(generator, thread);
        if (status != CCO_OK) {
            CCO_STORE(generator->phase, FINISHED, relaxed);
            return status;
        }
    }
    return take_step(generator, thread);
}

cco_generator *cco_generator_create(cco_completion entry, void *context, size_t stack_size, cco_site site) {
    static _Atomic uint64_t last_serial;
    cco_generator *generator = cco_object_create(sizeof *generator);
    cco_region_init(&generator->region, CCO_REGION_GENERATOR, NULL);
    generator->region.is_in_step = true;
    generator->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
    generator->entry = entry;
    generator->context = context;
    generator->locals = cco_task_locals_capture();
    generator->site = site;
    generator->stack_class = cco_stack_class(stack_size);
    return generator;
}

CCO_HOT uintptr_t cco_generator_step(cco_generator *generator) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(phase_of(generator) != SUSPENDED || CCO_LOAD(generator->last_thread, relaxed) != thread ||
                     CCO_LOAD(generator->last_coroutine, relaxed) != thread->fiber->coroutine ||
                     !cco_fibers_of(thread)->prepared || !cco_region_is_clear(thread->fiber->region) ||
                     --generator->steps_to_check < 0)) {
        return step_slowly(generator);
    }
    CCO_STORE(generator->phase, RUNNING, relaxed);
    return take_step(generator, thread);
}

CCO_NOINLINE static cco_status refuse_stray_yield(void) {
    return cco_refuse(CCO_MISUSE, "yield was called outside its own generator's body, or inside scheduler.await");
}

CCO_INLINE cco_status hand_to_consumer(cco_thread *thread, cco_fiber *fiber, const void *value) {
    CCO_STORE(fiber->generator->last_thread, thread, relaxed); /* the body may have waited, and come back on another */
    CCO_STORE(fiber->generator->phase, SUSPENDED, release);
    return cco_fiber_suspend(thread, fiber, fiber->consumer, (uintptr_t)value);
}

/* A deadline of the body's own stops it here. Its consumer's does not, since that consumer is waiting for this value;
 * unless it has cut a loop short, and the value may be a part. */
CCO_NOINLINE static cco_status yield_slowly(cco_thread *thread, const void *value) {
    cco_generator *generator = thread->fiber->generator;
    cco_status pending = cco_pending_status();
    if (pending != CCO_OK) return pending;
    if (!cco_generator_was_interrupted(generator)) return CCO_CANCELLED;
    return hand_to_consumer(thread, thread->fiber, value);
}

CCO_HOT cco_status cco_generator_yield(uint64_t serial, const void *value) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!thread || thread->fiber->serial != serial)) return refuse_stray_yield();
    cco_fiber *fiber = thread->fiber;
    if (CCO_UNLIKELY(CCO_LOAD(fiber->generator->closing, relaxed) || !cco_region_is_clear(fiber->region))) {
        return yield_slowly(thread, value);
    }
    return hand_to_consumer(thread, fiber, value);
}

void cco_generator_reap(cco_generator *generator) {
    if (!generator->fiber) return;
    cco_fiber_destroy(generator->fiber, cco_this_thread());
    generator->fiber = NULL;
    if (generator->region.is_rooted) cco_region_dissolve(&generator->region);
}

void cco_generator_cancel(cco_generator *generator) {
    CCO_STORE(generator->closing, true, relaxed);
    cco_region_cancel(&generator->region);
}

static bool took_last_step(cco_generator *generator, cco_thread *thread) {
    cco_coroutine *coroutine = thread->fiber->coroutine;
    return CCO_LOAD(generator->last_thread, relaxed) == thread ||
           (coroutine && CCO_LOAD(generator->last_coroutine, relaxed) == coroutine);
}

static void unwind(cco_generator *generator, bool has_sole_use) {
    if (!cco_generator_is_suspended(generator)) return;
    cco_thread *thread = cco_this_thread();
    cco_spin_lock(&generator->lock);
    bool may_enter = cco_generator_is_suspended(generator) && (has_sole_use || took_last_step(generator, thread));
    if (may_enter) CCO_STORE(generator->phase, UNWINDING, relaxed);
    cco_spin_unlock(&generator->lock);
    if (!may_enter) return;

    cco_generator_cancel(generator);
    thread = cco_this_thread();
    cco_thread_prepare(thread);
    resume(generator, thread, CCO_CANCELLED);
    cco_generator_reap(generator);
    CCO_STORE(generator->phase, FINISHED, release); /* only now, or a consumer would reap it too */
}

void cco_generator_unwind(cco_generator *generator) { unwind(generator, true); }

void cco_generator_cancel_and_unwind(cco_generator *generator) {
    cco_generator_cancel(generator);
    unwind(generator, false);
}

void cco_generator_free(cco_generator *generator) {
    cco_generator_unwind(generator);
    if (generator->locals) cco_task_locals_release(generator->locals);
    cco_object_free(generator);
}

uint64_t cco_generator_serial(cco_generator *generator) { return generator->serial; }

void *cco_generator_current(void) {
    cco_generator *generator = cco_this_thread()->fiber->generator;
    return generator ? generator->context : NULL;
}

/* `closing` is set a moment before the region is cancelled, and a yield may have seen it already. */
bool cco_generator_is_cancelled(cco_generator *generator) {
    return cco_region_is_cancelled(&generator->region) || CCO_LOAD(generator->closing, relaxed);
}

bool cco_generator_was_interrupted(cco_generator *generator) {
    return cco_region_is_cancelled(&generator->region) && !CCO_LOAD(generator->closing, relaxed);
}

bool cco_generator_awaits_step_by(cco_region *region, cco_coroutine *coroutine) {
    while (region->kind != CCO_REGION_GENERATOR) region = region->parent;
    cco_generator *generator = CCO_CONTAINER(region, cco_generator, region);
    return cco_generator_is_suspended(generator) &&
           CCO_LOAD(generator->last_coroutine_id, relaxed) == cco_coroutine_id(coroutine);
}

bool cco_generator_is_suspended(cco_generator *generator) { return phase_of(generator) == SUSPENDED; }

bool cco_generator_is_finished(cco_generator *generator) {
    phase now = phase_of(generator);
    return now == FINISHED || (now != RUNNING && cco_generator_is_cancelled(generator));
}

cco_fiber *cco_generator_fiber(cco_region *region) { return CCO_CONTAINER(region, cco_generator, region)->fiber; }

void *cco_generator_context(cco_generator *generator) { return generator->context; }
