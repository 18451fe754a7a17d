/* Creating a coroutine, and choosing its scheduler. */
#include "base/dispatch.h"
#include "fiber/task_locals.h"
#include "host/sched.h"
#include "sync/channel.h"
#include "sync/group.h"
#include "task/scheduler.h"
#include "task/scope.h"

static cco_status hand_to(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    CCO_STORE(coroutine->home, scheduler, relaxed);
    cco_status status = scheduler->kind->admit(scheduler);
    if (status != CCO_OK) return status;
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

/* With no `scheduler`, it starts where the caller is. */
static cco_status start_on(cco_scheduler *scheduler, cco_coroutine *coroutine, cco_thread *thread, cco_start start) {
    bool at_once = start == CCO_START_AT_ONCE;
    if (cco_is_simulating(thread) && start != CCO_START_UNSIMULATED) {
        return hand_to(thread->loop->scheduler, coroutine, at_once);
    }
    cco_coroutine *launcher = thread->fiber->coroutine;
    if (launcher && CCO_UNLIKELY(is_guest(launcher))) {
        launcher = NULL;
        if (!scheduler) scheduler = if_pool(cco_scheduler_of_thread());
    }
    if (launcher && (!scheduler || scheduler->identity == launcher->scheduler->identity)) {
        return hand_to(launcher->scheduler, coroutine, at_once);
    }
    if (scheduler) return hand_to(scheduler, coroutine, at_once && scheduler->identity == cco_dispatch_own_queue());

    void *queue = cco_dispatch_own_queue();
    if (!queue) return hand_to(cco_pool_shared(), coroutine, false);
    cco_scheduler *executor = cco_executor_for_queue(queue);
    cco_status status = hand_to(executor, coroutine, at_once);
    cco_executor_release(executor);
    return status;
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

cco_coroutine *cco_coroutine_create(const cco_launch_options *options, const char *name) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = cco_spares_take(&thread->spare_coroutines, sizeof *coroutine);
    coroutine->ready.waiter = (cco_waiter){.wake = cco_coroutine_wake};
    coroutine->ready.top = coroutine->fiber = NULL;
    cco_region_init(&coroutine->region, CCO_REGION_COROUTINE, &coroutine->ready.waiter);
    coroutine->ready.is_job = false;
    coroutine->ready.arrow = 0;
    coroutine->waits_on = NULL;
    coroutine->scheduler = NULL;
    coroutine->strayed_from = NULL;
    coroutine->pinned_to = NULL;
    atomic_init(&coroutine->home, NULL);
    coroutine->entry = options->entry;
    coroutine->context = options->context;
    coroutine->handle = options->handle;
    coroutine->locals = cco_task_locals_of(thread);
    coroutine->group = options->group;
    coroutine->mailbox = options->mailbox ? cco_channel_retain(options->mailbox) : NULL;
    cco_latch_init(&coroutine->ended);
    atomic_init(&coroutine->dependency, NULL);
    atomic_init(&coroutine->id, 0);
    coroutine->name = name ? cco_checked(strdup(name)) : NULL;
    coroutine->file = options->site.file;
    coroutine->line = options->site.line;
    atomic_init(&coroutine->references, options->handle ? 2 : 1);
    atomic_init(&coroutine->handshake, 0);
    atomic_init(&coroutine->finished, false);
    atomic_init(&coroutine->was_joined, false);
    coroutine->stack_class = cco_stack_class(options->stack_size);
    cco_count_add(thread, CCO_COUNT_COROUTINES, 1);

    cco_region *parent = &cco_root_region;
    if (options->group) {
        parent = cco_group_region(options->group);
    } else if (!options->detached) {
        parent = cco_region_for_children(thread->fiber);
    }
    cco_region_attach(&coroutine->region, parent);
    return coroutine;
}

void cco_coroutine_start(cco_coroutine *coroutine, cco_scheduler *scheduler, cco_start start) {
    cco_thread *thread = cco_this_thread();
    cco_event_report(thread, CCO_EVENT_LAUNCH, coroutine);
    cco_status status = start_on(scheduler, coroutine, thread, start);
    if (CCO_UNLIKELY(status != CCO_OK)) cco_coroutine_refuse(coroutine, status);
}
