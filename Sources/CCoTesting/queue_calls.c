/* The calls that put work on a DispatchQueue, and those that ask which queue the caller is on. */
#include "queues.h"
#include "survivors.h"
#include "tasks.h"

#include <stdio.h>
#include <sys/param.h>

void dispatch_barrier_async(void *queue, void *block);
void dispatch_group_async(void *group, void *queue, void *block);
void dispatch_after(uint64_t when, void *queue, void *block);
void dispatch_sync(void *queue, void *block);
void dispatch_barrier_sync(void *queue, void *block);
void dispatch_apply(size_t count, void *queue, void *block);
void dispatch_assert_queue(void *queue);
void dispatch_assert_queue_barrier(void *queue);
void dispatch_assert_queue_not(void *queue);
void *dispatch_get_specific(const void *key);
void *dispatch_queue_get_specific(void *queue, const void *key);

/* Each block of a DispatchWorkItem's has this function, and these fields after the ABI's. */
extern void *const work_item_invoke __asm__("_dispatch_block_special_invoke");
typedef struct {
    cct_block block;
    unsigned long magic, flags;
} work_item;

enum { BARRIER_FLAG = 1 };
/* The threads among which concurrentPerform shares its iterations. */
enum { APPLYING_THREADS = 4 };

static bool is_barrier(const cct_block *block) {
    return (void *)block->invoke == work_item_invoke && ((const work_item *)block)->flags & BARRIER_FLAG;
}

static void invoke(void *block) { ((cct_block *)block)->invoke(block); }

typedef struct {
    void *block; /* a copy */
    void *group; /* retained and entered, or NULL */
} submitted;

static void invoke_once(void *context) {
    submitted work = *(submitted *)context;
    free(context);
    invoke(work.block);
    cct_release_block(work.block);
    if (!work.group) return;
    dispatch_group_leave(work.group);
    dispatch_release(work.group);
}

/* Returns false if the call is for the real queue. A lasting chain of blocks goes on there once its run closes. */
static bool submit(void *queue, void *block, bool must_be_alone, void *group, const void *caller) {
    cct_thread *thread = cct_dispatching_thread(caller);
    if (!thread || (thread->run->phase == CCT_CLOSING && cct_starts_lasting_work())) return false;
    bool switches = cct_is_programs_call(caller);
    if (switches) cct_offer_switch();
    if (group) {
        dispatch_retain(group);
        dispatch_group_enter(group);
    }
    cct_queue_async(queue, must_be_alone || is_barrier(block), invoke_once,
                    CCT_NEW(submitted, cct_copy_block(block), group));
    if (switches) cct_offer_switch();
    return true;
}

CCT_WEAK_REPLACEMENT void dispatch_async(void *queue, void *block) {
    if (!submit(queue, block, false, NULL, CCT_CALLER)) CCT_ORIGINAL(dispatch_async)(queue, block);
}

CCT_WEAK_REPLACEMENT void dispatch_barrier_async(void *queue, void *block) {
    if (!submit(queue, block, true, NULL, CCT_CALLER)) CCT_ORIGINAL(dispatch_barrier_async)(queue, block);
}

CCT_WEAK_REPLACEMENT void dispatch_group_async(void *group, void *queue, void *block) {
    if (!submit(queue, block, false, group, CCT_CALLER)) CCT_ORIGINAL(dispatch_group_async)(group, queue, block);
}

struct cct_deferred_block {
    void *queue; /* retained */
    void *block; /* a copy */
    cco_place origin;
};

cct_deferred_block *cct_block_defer(void *queue, void *block) {
    dispatch_retain(queue);
    cct_deferred_block *deferred = CCT_NEW(cct_deferred_block, .queue = queue, cct_copy_block(block));
    cct_backtrace(&deferred->origin);
    return deferred;
}

void cct_block_submit(void *context) {
    cct_deferred_block *deferred = context;
    if (cct_thread_inside()) {
        submitted *work = CCT_NEW(submitted, .block = deferred->block);
        cct_queue_async(deferred->queue, is_barrier(work->block), invoke_once, work)->origin = deferred->origin;
    } else {
        dispatch_async(deferred->queue, deferred->block);
        cct_release_block(deferred->block);
    }
    dispatch_release(deferred->queue);
    free(deferred);
}

CCT_WEAK_REPLACEMENT void dispatch_after(uint64_t when, void *queue, void *block) {
    if (!cct_dispatching_thread(CCT_CALLER)) return CCT_ORIGINAL(dispatch_after)(when, queue, block);
    int64_t delay = cct_dispatch_delay(when);
    if (delay == 0 && submit(queue, block, false, NULL, CCT_CALLER)) return;
    if (cct_is_programs_call(CCT_CALLER)) cct_offer_switch();
    if (delay != CCT_NEVER) cct_call_after(delay, cct_block_submit, cct_block_defer(queue, block));
}

static void call_on(void *queue, void *block, bool must_be_alone, const void *caller) {
    bool switches = cct_is_programs_call(caller);
    if (switches) cct_offer_switch();
    if (switches) cct_tell_deed("calls sync on a queue", NULL);
    uintptr_t caller_of_dispatch = cct_caller_of_dispatch;
    cct_queue_sync(queue, must_be_alone || is_barrier(block), invoke, block);
    cct_caller_of_dispatch = caller_of_dispatch;
    if (switches) cct_offer_switch();
}

CCT_WEAK_REPLACEMENT void dispatch_sync(void *queue, void *block) {
    if (!cct_dispatching_thread(CCT_CALLER)) return CCT_ORIGINAL(dispatch_sync)(queue, block);
    call_on(queue, block, false, CCT_CALLER);
}

CCT_WEAK_REPLACEMENT void dispatch_barrier_sync(void *queue, void *block) {
    if (!cct_dispatching_thread(CCT_CALLER)) return CCT_ORIGINAL(dispatch_barrier_sync)(queue, block);
    call_on(queue, block, true, CCT_CALLER);
}

typedef struct {
    cct_block *block;
    size_t next, count, helpers;
} iterations;

static void iterate(iterations *all) {
    for (; all->next < all->count; cct_offer_switch())
        ((void (*)(void *, size_t))(void *)all->block->invoke)(all->block, all->next++);
}

static void help_to_iterate(void *context) {
    iterations *all = context;
    iterate(all);
    if (--all->helpers == 0) cct_wake(all, true);
}

static bool have_ended(void *all) { return ((iterations *)all)->helpers == 0; }

/* Swift has only the form that runs on a global queue. */
CCT_WEAK_REPLACEMENT void dispatch_apply(size_t count, void *queue, void *block) {
    if (!cct_dispatching_thread(CCT_CALLER) || (queue && cct_queue_target(queue))) {
        return CCT_ORIGINAL(dispatch_apply)(count, queue, block);
    }
    if (cct_is_programs_call(CCT_CALLER)) cct_offer_switch();
    iterations all = {block, 0, count, 0};
    for (; all.helpers + 1 < MIN(count, APPLYING_THREADS); all.helpers++) {
        cct_queue_async(dispatch_get_global_queue(0, 0), false, help_to_iterate, &all);
    }
    iterate(&all);
    cct_wait_to_take(&all, have_ended, CCT_NEVER, "concurrentPerform", false);
}

static cct_queued *innermost_work(cct_thread *thread) {
    cct_strand *strand = thread->work.strand ? thread->work.strand : thread->strand;
    return strand ? strand->queued : NULL;
}

static bool is_on(cct_thread *thread, void *queue) {
    cct_queued *work = innermost_work(thread);
    while (work && !cct_queue_leads_to(work->queue, queue)) work = work->outer;
    return work || (queue == cco_dispatch_main_queue() && cct_is_on_main_queue());
}

/* A simulation ignores `on:`, so any of its coroutines may be one that was meant for that queue. */
static bool may_be_on(void *queue, const void *caller) {
    cct_thread *thread = cct_dispatching_thread(caller);
    return thread &&
           (is_on(thread, queue) || (thread->work.strand && thread->work.strand->kind == CCT_STRAND_COROUTINE));
}

CCT_WEAK_REPLACEMENT void dispatch_assert_queue(void *queue) {
    if (!may_be_on(queue, CCT_CALLER)) CCT_ORIGINAL(dispatch_assert_queue)(queue);
}

CCT_WEAK_REPLACEMENT void dispatch_assert_queue_barrier(void *queue) {
    if (!may_be_on(queue, CCT_CALLER)) CCT_ORIGINAL(dispatch_assert_queue_barrier)(queue);
}

CCT_WEAK_REPLACEMENT void dispatch_assert_queue_not(void *queue) {
    cct_thread *thread = cct_dispatching_thread(CCT_CALLER);
    if (!thread) return CCT_ORIGINAL(dispatch_assert_queue_not)(queue);
    if (!is_on(thread, queue)) return;
    fprintf(stderr, "dispatchPrecondition failed: the code is on the queue \"%s\"\n", dispatch_queue_get_label(queue));
    __builtin_trap();
}

CCT_WEAK_REPLACEMENT void *dispatch_get_specific(const void *key) {
    cct_thread *thread = cct_dispatching_thread(CCT_CALLER);
    if (!thread) return CCT_ORIGINAL(dispatch_get_specific)(key);
    cct_queued *work = innermost_work(thread);
    void *queue = work ? work->queue : cct_is_on_main_queue() ? cco_dispatch_main_queue() : NULL;
    void *value = NULL;
    for (; queue && !value; queue = cct_queue_target(queue)) value = dispatch_queue_get_specific(queue, key);
    return value;
}
