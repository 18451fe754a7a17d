/* A coroutine calls async code by running a Task's jobs on its own stack, and waiting on a channel between them.
 *
 * The Task must hear of a cancellation even while it computes, when the coroutine is not waiting. So for the length of
 * a call the link hangs a region under the caller's, whose waiter cancels the Task. Cancellation is for good, in both
 * worlds, so that waiter is armed only once, and a link that was cancelled is not used again.
 *
 * Async code that computes also keeps the caller's loop from firing its timers, and so from passing a deadline. Unless
 * a pool's monitor sees to that, an alarm on the background thread fires them in the loop's place. */
#include "host/task_link.h"
#include "fiber/swift_state.h"
#include "fiber/task_locals.h"
#include "host/sync.h"
#include "loop/loop.h"
#include "task/runnable.h"
#include "task/scope.h"
#include "task/wait.h"

CCO_SWIFT_RUNTIME void swift_task_cancel(void *task);

/* How long after its own loop should have fired a timer the alarm does. Sooner, and the two would often race. */
#define ALARM_DELAY CCO_MILLISECOND

static char idle_report; /* its address is queued like a job's */

struct cco_task_link {
    cco_waiter waiter; /* first */
    cco_region region;
    cco_channel *jobs;
    void *own_job; /* one that was offered on the caller's own stack, which is cheaper here than in the channel */
    void *task;
    /* The caller's, during a call. Atomic because other threads look at it, only to find that it is not theirs. */
    _Atomic(cco_fiber *) fiber;
    _Atomic uint32_t references; /* the executor's, the armed waiter's, and one for each offer or alarm under way */
    cco_region *callers_region;  /* during a call */
    cco_waiter alarm_waiter;
    cco_timer alarm;
    cco_spin alarm_lock;
    cco_loop *overseen; /* written under `alarm_lock`; the caller's loop, while the alarm is set for it */
    bool caller_was_cancelled;
    bool is_receiving; /* a handler that runs on the caller's stack meanwhile must use the channel */
};

/* The armed waiter holds the Task, since its wake may come after the call has ended. */
static void disarm(cco_task_link *link) {
    cco_swift_release(link->task);
    cco_task_link_release(link);
}

static void cancel_and_disarm(void *context) {
    cco_task_link *link = context;
    swift_task_cancel(link->task);
    disarm(link);
}

/* The caller's own wait can set this off, in a generator, at a point where no user code may run. Cancellation handlers
 * are user code, so that case is left to the wait's end. */
static void wake(cco_waiter *waiter) {
    cco_task_link *link = (cco_task_link *)waiter;
    cco_fiber *fiber = cco_this_thread()->fiber;
    if (fiber == CCO_LOAD(link->fiber, relaxed) && fiber->coroutine) {
        disarm(link);
    } else {
        cco_call_outside(cancel_and_disarm, link);
    }
}

static void cancel_for_caller(cco_task_link *link) {
    link->caller_was_cancelled = true;
    cco_frame frame;
    cco_mask_enter(&frame);
    swift_task_cancel(link->task);
    cco_mask_leave(&frame);
}

static void ring(cco_timer *alarm, cco_queue *claimed) {
    cco_task_link *link = CCO_CONTAINER(alarm, cco_task_link, alarm);
    atomic_fetch_add_explicit(&link->references, 1, memory_order_relaxed);
    cco_queue_push(claimed, &link->alarm_waiter);
}

/* With `alarm_lock` held. NULL turns it off. */
static void set_alarm(cco_task_link *link, cco_loop *loop) {
    cco_timer_stop(&link->alarm, cco_this_thread());
    link->alarm.loop = NULL; /* so that it may be stopped again */
    int64_t next = loop ? CCO_LOAD(loop->timers.next_check, relaxed) : CCO_NEVER;
    cco_loop *background = next < CCO_NEVER - ALARM_DELAY ? cco_background_loop() : NULL;
    if (background) cco_timer_start_on(&link->alarm, background, next + ALARM_DELAY, ring);
}

static void oversee(cco_task_link *link, cco_loop *loop) {
    cco_spin_lock(&link->alarm_lock);
    link->overseen = loop;
    set_alarm(link, loop);
    cco_spin_unlock(&link->alarm_lock);
}

/* The lock keeps the call from ending, and so the loop alive. Cancellation handlers run only after it is released. */
static void fire_callers_timers(cco_waiter *waiter) {
    cco_task_link *link = CCO_CONTAINER(waiter, cco_task_link, alarm_waiter);
    cco_callbacks outer = cco_callbacks_put_off();
    cco_spin_lock(&link->alarm_lock);
    if (link->overseen) {
        cco_loop_fire_timers(link->overseen);
        set_alarm(link, link->overseen);
    }
    cco_spin_unlock(&link->alarm_lock);
    cco_callbacks_run(cco_callbacks_resume(outer), NULL);
    cco_task_link_release(link);
}

cco_task_link *cco_task_link_create(void) {
    cco_task_link *link = cco_object_create(sizeof *link);
    link->waiter.wake = wake;
    link->alarm_waiter.wake = fire_callers_timers;
    cco_region_init(&link->region, CCO_REGION_PLAIN, &link->waiter);
    cco_waiter_arm(&link->waiter, &link->region);
    link->jobs = cco_channel_create(sizeof(void *), SIZE_MAX);
    cco_channel_name_waits(link->jobs, "async code", "async code");
    atomic_init(&link->references, 2);
    return link;
}

void cco_task_link_retire(cco_task_link *link) {
    if (!cco_region_is_cancelled(&link->region)) disarm(link);
}

void cco_task_link_release(cco_task_link *link) {
    if (!cco_drop_reference(&link->references)) return;
    cco_channel_release(link->jobs);
    cco_object_free(link);
}

static bool is_on_callers_stack(cco_task_link *link) {
    return cco_this_thread()->fiber == CCO_LOAD(link->fiber, relaxed);
}

CCO_INLINE void queue(cco_task_link *link, void *job, bool is_at_hand) {
    if (is_at_hand && !link->own_job && !link->is_receiving) {
        link->own_job = job;
        return;
    }
    if (!is_at_hand) atomic_fetch_add_explicit(&link->references, 1, memory_order_relaxed); /* the call may end first */
    cco_channel_try_send(link->jobs, &job);
    if (!is_at_hand) cco_task_link_release(link);
}

/* It takes only the Task's own jobs. Child Tasks run in parallel, and the job that serves an actor runs other Tasks. */
bool cco_task_link_offer(cco_task_link *link, void *job) {
    if (CCO_UNLIKELY(!link->task)) link->task = job;
    if (job != link->task) return false;
    queue(link, job, is_on_callers_stack(link));
    return true;
}

void cco_task_link_report_idle(cco_task_link *link) { queue(link, &idle_report, is_on_callers_stack(link)); }

void cco_task_link_begin(cco_task_link *link, bool is_monitored) {
    cco_thread *thread = cco_this_thread();
    cco_fiber *fiber = thread->fiber;
    cco_loop *loop = fiber->coroutine->ready.waiter.loop;
    link->callers_region = fiber->region;
    if (cco_is_timed(fiber) && !is_monitored && loop && !cco_is_simulating(thread)) oversee(link, loop);
    CCO_STORE(link->fiber, fiber, relaxed);
    cco_task_locals_lend(link->task);
    cco_region_attach(&link->region, fiber->region);
    if (CCO_UNLIKELY(cco_region_is_cancelled(&link->region))) cancel_for_caller(link);
}

bool cco_task_link_end(cco_task_link *link) {
    if (link->overseen) oversee(link, NULL);
    cco_region_detach(&link->region);
    cco_task_locals_take_back(link->task);
    CCO_STORE(link->fiber, NULL, relaxed);
    return !link->caller_was_cancelled && !cco_region_is_cancelled(&link->region);
}

void cco_task_link_adopt(cco_task_link *link, cco_coroutine *entered) { entered->called_from = link->callers_region; }

static void *take_own_job(cco_task_link *link) {
    void *job = link->own_job;
    link->own_job = NULL;
    return job;
}

static void *receive_job(cco_task_link *link) {
    void *job = NULL;
    if (!link->caller_was_cancelled) {
        if (CCO_LIKELY(cco_channel_receive(link->jobs, &job) == CCO_OK)) return job;
        cancel_for_caller(link);
    }
    /* Not a shield, which a simulation may break: the async code borrows from this stack, and cannot be left behind. */
    cco_fiber *fiber = cco_this_thread()->fiber;
    cco_region *region = fiber->region;
    fiber->region = &cco_root_region;
    cco_status status = cco_channel_receive(link->jobs, &job);
    if (status != CCO_OK) cco_die("co_await cannot wait for its async code: %s", cco_status_name(status));
    fiber->region = region;
    return job;
}

void *cco_task_link_await_job(cco_task_link *link) {
    void *job = take_own_job(link);
    if (job == &idle_report) return NULL;
    if (job && cco_may_proceed(cco_this_thread())) return job;
    if (job) cco_channel_try_send(link->jobs, &job); /* a receive lets the others run, and notices a cancellation */
    link->is_receiving = true;
    job = receive_job(link);
    link->is_receiving = false;
    return job == &idle_report ? NULL : job;
}

void *cco_task_link_take_job(cco_task_link *link) {
    void *job = take_own_job(link);
    if (!job) cco_channel_try_receive(link->jobs, &job);
    return job;
}

cco_status cco_check_may_wait(void) { return cco_may_suspend(cco_this_thread()); }

bool cco_task_must_yield(void) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_LIKELY(!thread || --thread->budget >= 0) || !cco_budget_is_spent(thread)) return false;
    bool is_in_coroutine = thread->fiber != thread->root;
    thread->budget = is_in_coroutine ? 0 : cco_tasks_of(thread)->full_budget; /* a yield gives a coroutine more */
    return (is_in_coroutine || thread->loop) && !cco_is_exploring(thread);
}

void cco_task_end_turn(void) { cco_this_thread()->budget = 0; }
