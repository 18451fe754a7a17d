/* Creating a coroutine, and choosing its scheduler. */
#include "base/dispatch.h"
#include "fiber/swift_state.h"
#include "fiber/task_locals.h"
#include "host/sched.h"
#include "sched/pool.h"
#include "sync/channel.h"
#include "task/scheduler.h"
#include "task/scope.h"

CCO_SWIFT_RUNTIME void *swift_task_getCurrent(void);
CCO_SWIFT_RUNTIME size_t swift_task_currentPriority(void *task);

CCO_INLINE cco_status hand_to(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    CCO_STORE(coroutine->home, scheduler, relaxed);
    cco_status status = scheduler->kind->admit(scheduler);
    if (CCO_UNLIKELY(status != CCO_OK)) return status;
    coroutine->scheduler = scheduler;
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
static cco_scheduler *scheduler_at_hand(cco_scheduler *wanted, cco_thread *thread, cco_start start) {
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

CCO_INLINE uint8_t priority_of(cco_fiber *fiber) {
    if (CCO_LIKELY(fiber->coroutine)) return fiber->coroutine->priority;
    void *task = swift_task_getCurrent && swift_task_currentPriority ? swift_task_getCurrent() : NULL;
    return task ? (uint8_t)swift_task_currentPriority(task) : 0;
}

uint8_t cco_priority(void) { return priority_of(cco_this_thread()->fiber); }

CCO_INLINE cco_region *parent_for(const cco_launch_options *options, cco_fiber *launcher) {
    if (options->group) return cco_group_region(options->group);
    return options->detached ? &cco_root_region : cco_region_for_children(launcher);
}

cco_coroutine *cco_coroutine_create(const cco_launch_options *options, const char *name) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = cco_spares_take(&cco_tasks_of(thread)->spare_coroutines, sizeof *coroutine);
    cco_region *parent = parent_for(options, thread->fiber);
    /* In two parts, each short enough for a compiler to write it out and not call memset. */
    memset(coroutine, 0, offsetof(cco_coroutine, entry));
    memset(&coroutine->locals, 0, sizeof *coroutine - offsetof(cco_coroutine, locals));
    coroutine->ready.waiter.wake = cco_coroutine_wake;
    coroutine->region.kind = CCO_REGION_COROUTINE;
    coroutine->region.is_timed = parent->is_timed;
    coroutine->region.is_shielded = options->shielded;
    coroutine->region.waiter = &coroutine->ready.waiter;
    TAILQ_INIT(&coroutine->region.children);
    TAILQ_INIT(&coroutine->ended.waiters);
    coroutine->entry = options->entry;
    coroutine->context = options->context ? options->context : coroutine;
    coroutine->group = options->group;
    coroutine->file = options->site.file;
    coroutine->line = options->site.line;
    atomic_init(&coroutine->references, 1);
    coroutine->stack_class = cco_stack_class(options->stack_size);
    coroutine->priority = priority_of(thread->fiber);
    coroutine->locals = cco_task_locals_of(thread);
    if (CCO_UNLIKELY(options->mailbox)) coroutine->mailbox = cco_channel_retain(options->mailbox);
    if (CCO_UNLIKELY(name)) coroutine->name = cco_checked(strdup(name));
    cco_count_add(thread, CCO_COUNT_COROUTINES, 1);
    cco_region_attach(&coroutine->region, parent);
    return coroutine;
}

void cco_coroutine_start(cco_coroutine *coroutine, cco_scheduler *scheduler, cco_start start) {
    cco_thread *thread = cco_this_thread();
    cco_event_report(thread, CCO_EVENT_LAUNCH, coroutine);
    bool at_once = start == CCO_START_AT_ONCE;
    cco_scheduler *own = scheduler_at_hand(scheduler, thread, start);
    cco_coroutine *launcher = thread->fiber->coroutine;
    if (CCO_UNLIKELY(cco_is_simulating(thread)) && own) {
        bool is_named = scheduler && scheduler != own;
        coroutine->is_confined = is_named ? !cco_is_parallel(scheduler) : launcher && launcher->is_confined;
    }
    cco_status status =
        CCO_LIKELY(own) ? hand_to(own, coroutine, at_once) : start_elsewhere(scheduler, coroutine, at_once);
    if (CCO_UNLIKELY(status != CCO_OK)) cco_coroutine_refuse(coroutine, status);
}
