/* Creating a coroutine, and choosing its scheduler. */
#include "base/dispatch.h"
#include "fiber/task_locals.h"
#include "host/sched.h"
#include "sync/channel.h"
#include "sync/group.h"
#include "task/scheduler.h"
#include "task/scope.h"

CCO_INLINE cco_status hand_to(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    CCO_STORE(coroutine->home, scheduler, relaxed);
    cco_status status = scheduler->kind->admit(scheduler);
    if (CCO_UNLIKELY(status != CCO_OK)) return status;
    coroutine->scheduler = scheduler;
    coroutine->began_at_once = at_once;
    scheduler->kind->submit(scheduler, coroutine, at_once);
    if (at_once) cco_coroutine_resume(coroutine);
    return CCO_OK;
}

/* A guest runs inside the calls of whoever created it, such as a Task. Its children may outlast those calls. */
static bool is_guest(cco_coroutine *coroutine) { return !coroutine->scheduler->identity; }

static cco_scheduler *if_pool(cco_scheduler *scheduler) {
    return scheduler && scheduler->kind == cco_pool_shared()->kind ? scheduler : NULL;
}

/* From outside a coroutine, or to another scheduler. With none, it starts where the caller is. */
CCO_NOINLINE static cco_status start_elsewhere(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    cco_coroutine *launcher = cco_coroutine_current();
    if (!scheduler && launcher) scheduler = if_pool(cco_scheduler_of_thread()); /* it is a guest */
    if (scheduler) return hand_to(scheduler, coroutine, at_once && scheduler->identity == cco_dispatch_own_queue());
    void *queue = cco_dispatch_own_queue();
    if (!queue) return hand_to(cco_pool_shared(), coroutine, false);
    cco_scheduler *executor = cco_executor_for_queue(queue);
    cco_status status = hand_to(executor, coroutine, at_once);
    cco_executor_release(executor);
    return status;
}

/* The caller's own scheduler, if that is the one that is meant. */
CCO_INLINE cco_scheduler *scheduler_at_hand(cco_scheduler *wanted, cco_thread *thread, cco_start start) {
    if (CCO_UNLIKELY(cco_is_simulating(thread)) && start != CCO_START_UNSIMULATED) return thread->loop->scheduler;
    cco_coroutine *launcher = thread->fiber->coroutine;
    if (CCO_UNLIKELY(!launcher || is_guest(launcher))) return NULL;
    return !wanted || wanted->identity == launcher->scheduler->identity ? launcher->scheduler : NULL;
}

cco_scheduler *cco_scheduler_current(void) {
    cco_coroutine *coroutine = cco_coroutine_current();
    return coroutine && !is_guest(coroutine) ? coroutine->scheduler : NULL;
}

cco_scheduler *cco_scheduler_for_jobs(void) {
    cco_thread *thread = cco_this_thread();
    if (cco_is_simulating(thread)) return thread->loop->scheduler;
    cco_coroutine *coroutine = thread->fiber->coroutine;
    cco_scheduler *pool = if_pool(coroutine && !is_guest(coroutine) ? coroutine->scheduler : cco_scheduler_of_thread());
    return pool ? pool : cco_pool_shared();
}

CCO_INLINE void fill_in(cco_coroutine *coroutine, const cco_launch_options *options, const char *name,
                        cco_thread *thread) {
    /* In two parts, each short enough for a compiler to write it out and not call memset. */
    memset(coroutine, 0, offsetof(cco_coroutine, entry));
    memset(&coroutine->locals, 0, sizeof *coroutine - offsetof(cco_coroutine, locals));
    coroutine->ready.waiter.wake = cco_coroutine_wake;
    coroutine->region.kind = CCO_REGION_COROUTINE;
    coroutine->region.waiter = &coroutine->ready.waiter;
    TAILQ_INIT(&coroutine->region.children);
    TAILQ_INIT(&coroutine->ended.waiters);
    coroutine->entry = options->entry;
    coroutine->context = options->context;
    coroutine->handle = options->handle;
    coroutine->group = options->group;
    coroutine->file = options->site.file;
    coroutine->line = options->site.line;
    atomic_init(&coroutine->references, options->handle ? 2 : 1);
    coroutine->stack_class = cco_stack_class(options->stack_size);
    if (CCO_UNLIKELY(cco_task_locals_may_be_bound(thread))) coroutine->locals = cco_task_locals_capture();
    if (CCO_UNLIKELY(options->mailbox)) coroutine->mailbox = cco_channel_retain(options->mailbox);
    if (CCO_UNLIKELY(name)) coroutine->name = cco_checked(strdup(name));
    cco_count_add(thread, CCO_COUNT_COROUTINES, 1);

    cco_region *parent = &cco_root_region;
    if (options->group) {
        parent = cco_group_region(options->group);
    } else if (!options->detached) {
        parent = cco_region_for_children(thread->fiber);
    }
    cco_region_attach(&coroutine->region, parent);
}

cco_coroutine *cco_coroutine_create(const cco_launch_options *options, const char *name) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = cco_spares_take(&thread->spare_coroutines, sizeof *coroutine);
    fill_in(coroutine, options, name, thread);
    return coroutine;
}

void cco_coroutine_renew(cco_coroutine *coroutine, const cco_launch_options *options) {
    fill_in(coroutine, options, NULL, cco_this_thread());
}

CCO_INLINE void start_on(cco_scheduler *scheduler, cco_coroutine *coroutine, cco_start start, cco_thread *thread) {
    cco_event_report(thread, CCO_EVENT_LAUNCH, coroutine);
    bool at_once = start == CCO_START_AT_ONCE;
    cco_scheduler *own = scheduler_at_hand(scheduler, thread, start);
    cco_status status =
        CCO_LIKELY(own) ? hand_to(own, coroutine, at_once) : start_elsewhere(scheduler, coroutine, at_once);
    if (CCO_UNLIKELY(status != CCO_OK)) cco_coroutine_refuse(coroutine, status);
}

void cco_coroutine_start(cco_coroutine *coroutine, cco_scheduler *scheduler, cco_start start) {
    start_on(scheduler, coroutine, start, cco_this_thread());
}

/* The next two are those steps in one call, from which the compiler leaves out the options that they never have. */

CCO_HOT void cco_coroutine_relaunch(cco_coroutine *coroutine, cco_site site, bool at_once) {
    cco_thread *thread = cco_this_thread();
    void *handle = coroutine->handle;
    cco_launch_options options = {.entry = coroutine->entry, .context = handle, .handle = handle, .site = site};
    fill_in(coroutine, &options, NULL, thread);
    start_on(NULL, coroutine, at_once ? CCO_START_AT_ONCE : CCO_START_LATER, thread);
}

CCO_HOT cco_status cco_group_launch_bare(cco_group *group, cco_scheduler *scheduler, cco_completion entry,
                                         void *context, cco_site site) {
    cco_status status = cco_group_admit(group);
    if (CCO_UNLIKELY(status != CCO_OK)) return status;
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = cco_spares_take(&thread->spare_coroutines, sizeof *coroutine);
    cco_launch_options options = {.entry = entry, .context = context, .site = site, .group = group};
    fill_in(coroutine, &options, NULL, thread);
    start_on(scheduler, coroutine, CCO_START_LATER, thread);
    return CCO_OK;
}
