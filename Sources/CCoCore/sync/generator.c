/* A generator is a fiber that its consumer switches to directly; no scheduler takes part. During a step it borrows
 * the consumer's coroutine, so when its body waits, that coroutine waits. Its region is its own: only for the length
 * of a wait does it hang under the consumer's, which keeps a step free of locks. */
#include "sync/generator.h"
#include "core/wait.h"
#include "fiber/switch.h"

typedef enum { UNSTARTED, SUSPENDED, RUNNING, FINISHED } phase;

struct cco_generator {
    cco_fiber *fiber;

    /* Atomic only because cco_generator_cancel may read them from anywhere. */
    _Atomic uint8_t phase;
    _Atomic bool closing; /* cancelled by its owner, so yield no longer returns to a consumer */
    _Atomic(cco_thread *) last_thread;
    _Atomic(cco_coroutine *) last_coroutine;
    cco_region region;
    uint64_t serial;
    cco_completion entry;
    void *context;
    cco_site site;
    uint8_t stack_class;
    bool has_regions; /* then it hangs under the root between waits */
};

static void run_body(cco_fiber *fiber) {
    cco_generator *generator = fiber->generator;
    generator->entry(generator->context, CCO_OK);
    CCO_STORE(generator->phase, FINISHED, relaxed);
    cco_fiber_exit(fiber, fiber->consumer, CCO_CLOSED);
}

/* `outcome` is what the body's yield returns. */
CCO_INLINE uintptr_t resume(cco_generator *generator, cco_thread *thread, cco_status outcome) {
    cco_fiber *consumer = thread->fiber;
    cco_fiber *fiber = generator->fiber;
    fiber->consumer = consumer;
    fiber->coroutine = consumer->coroutine;
    CCO_STORE(generator->phase, RUNNING, relaxed);
    CCO_STORE(generator->last_thread, thread, relaxed);
    CCO_STORE(generator->last_coroutine, consumer->coroutine, relaxed);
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
    fiber->region = &generator->region;
    fiber->site = generator->site;
    generator->fiber = fiber;
    return CCO_OK;
}

CCO_NOINLINE static uintptr_t step_slowly(cco_generator *generator) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    cco_thread *thread = cco_this_thread();
    cco_thread_prepare(thread);
    phase now = CCO_LOAD(generator->phase, relaxed);
    if (now == FINISHED) return CCO_CLOSED;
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
    generator->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
    generator->entry = entry;
    generator->context = context;
    generator->site = site;
    generator->stack_class = cco_stack_class(stack_size);
    return generator;
}

CCO_HOT uintptr_t cco_generator_step(cco_generator *generator) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!cco_may_proceed(thread) || !thread->switches_plainly ||
                     CCO_LOAD(generator->phase, relaxed) != SUSPENDED)) {
        return step_slowly(generator);
    }
    return take_step(generator, thread);
}

CCO_NOINLINE static cco_status refuse_stray_yield(void) {
    return cco_refuse(CCO_MISUSE, "yield was called outside its own generator's body, or inside scheduler.await");
}

CCO_HOT cco_status cco_generator_yield(uint64_t serial, const void *value) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!thread || thread->fiber->serial != serial)) return refuse_stray_yield();
    cco_fiber *fiber = thread->fiber;
    cco_generator *generator = fiber->generator;
    if (CCO_UNLIKELY(CCO_LOAD(generator->closing, relaxed))) return CCO_CANCELLED;
    /* A deadline of the body's own stops it here. Its consumer's does not: that consumer is waiting for this value. */
    if (CCO_UNLIKELY(CCO_LOAD(fiber->region->cancelled, relaxed)) && !CCO_LOAD(generator->region.cancelled, relaxed)) {
        return CCO_CANCELLED;
    }
    CCO_STORE(generator->phase, SUSPENDED, relaxed);
    return cco_fiber_suspend(thread, fiber, fiber->consumer, (uintptr_t)value);
}

void cco_generator_reap(cco_generator *generator) {
    if (!generator->fiber) return;
    cco_fiber_destroy(generator->fiber, cco_this_thread());
    generator->fiber = NULL;
    if (generator->has_regions) cco_region_dissolve(&generator->region);
}

bool cco_generator_cancel(cco_generator *generator) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    CCO_STORE(generator->closing, true, relaxed);
    bool may_unwind = cco_generator_is_suspended(generator) &&
                      (CCO_LOAD(generator->last_thread, relaxed) == thread ||
                       (coroutine && CCO_LOAD(generator->last_coroutine, relaxed) == coroutine));
    cco_region_cancel(&generator->region);
    return may_unwind;
}

void cco_generator_unwind(cco_generator *generator) {
    if (!cco_generator_is_suspended(generator)) return;
    cco_generator_cancel(generator);
    cco_thread *thread = cco_this_thread();
    cco_thread_prepare(thread);
    cco_frame frame;
    cco_mask_enter(&frame);
    resume(generator, thread, CCO_CANCELLED);
    cco_mask_leave(&frame);
    cco_generator_reap(generator);
}

void cco_generator_free(cco_generator *generator) {
    cco_generator_unwind(generator);
    cco_object_free(generator);
}

uint64_t cco_generator_serial(cco_generator *generator) { return generator->serial; }

void *cco_generator_current(void) {
    cco_generator *generator = cco_this_thread()->fiber->generator;
    return generator ? generator->context : NULL;
}

bool cco_generator_is_cancelled(cco_generator *generator) { return cco_region_is_cancelled(&generator->region); }

bool cco_generator_is_suspended(cco_generator *generator) { return CCO_LOAD(generator->phase, relaxed) == SUSPENDED; }

bool cco_generator_is_finished(cco_generator *generator) {
    phase now = CCO_LOAD(generator->phase, relaxed);
    return now == FINISHED || (now != RUNNING && cco_generator_is_cancelled(generator));
}

/* Innermost first, so that a cancelled consumer further out reaches all of them. */
void cco_generators_tie(cco_fiber *fiber) {
    for (cco_generator *generator; (generator = fiber->generator); fiber = fiber->consumer) {
        if (generator->has_regions) cco_region_detach(&generator->region);
        cco_region_attach(&generator->region, fiber->consumer->region);
    }
}

void cco_generators_untie(cco_fiber *fiber) {
    for (cco_generator *generator; (generator = fiber->generator); fiber = fiber->consumer) {
        cco_region_detach(&generator->region);
        if (generator->has_regions) cco_region_attach(&generator->region, &cco_root_region);
    }
}

void cco_generator_join_tree(cco_generator *generator) {
    if (!generator->has_regions) cco_region_attach(&generator->region, &cco_root_region);
    generator->has_regions = true;
}

/* A generator is no coroutine, so what its body launches belongs to the consumer, unless a region of the body's own
 * is in between. */
cco_region *cco_region_for_children(cco_fiber *fiber) {
    while (CCO_UNLIKELY(fiber->generator) && fiber->region == &fiber->generator->region) {
        fiber = fiber->consumer;
    }
    return fiber->region;
}

cco_fiber *cco_generator_fiber(cco_region *region) { return CCO_CONTAINER(region, cco_generator, region)->fiber; }

void *cco_generator_context(cco_generator *generator) { return generator->context; }
