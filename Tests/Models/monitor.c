/* A pool's monitor (sched/monitor.c), in a real pool. A task keeps its worker's thread for ever, and a second must
 * still start. So the monitor must be roused, and then hand the worker to a new thread, or wake another worker to
 * steal. */
#include "loop/ownership.h"
#include "sched/threads.h"
#include "support/stand_ins.h"

/* Each look adds to the pool's history. So only so many may come while none is needed: before the worker is held up,
 * or once help is on its way. */
enum { MOST_NEEDLESS_LOOKS = 1 };

static cco_pool *pool;
static cco_coroutine tasks[2];
static cco_thread *monitor;
static bool goes_to_the_end; /* otherwise it is enough that the monitor looks once the worker is held up */
static _Atomic bool needs_spare;

/* The model's own records, which are outside the search. */
static _Atomic bool is_held_up;
static _Atomic int started;

/* The monitor's. */
static int needless_looks;
static bool has_slept, has_called_the_spare;

/* ---- Stand-ins ---- */

static void run_monitor(void *context) { cco_monitor_run(context); }

static void run_worker(void *worker) { cco_worker_run(worker); }

static void run_spare(void *worker) {
    CHECK_AWAIT(CCO_LOAD(needs_spare, acquire));
    cco_worker_run(worker);
}

/* One more thread can be started after the pool's own. */
cco_status cco_threads_run(const char *name, bool (*main)(void *), void *argument) {
    (void)name;
    if (main == cco_monitor_run) {
        monitor = model_spawn(run_monitor, argument);
    } else if (cco_thread_if_attached() != monitor) {
        model_spawn(run_worker, argument);
    } else if (has_called_the_spare) {
        return CCO_OUT_OF_RESOURCES;
    } else {
        if (!goes_to_the_end) check_succeed();
        has_called_the_spare = true;
        CCO_STORE(needs_spare, true, release);
    }
    return CCO_OK;
}

/* It stands still, except that the monitor's first reading after a whole sleep is a look later. */
int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    (void)clock_id;
    bool is_later = cco_thread_if_attached() == monitor && has_slept;
    if (is_later) has_slept = false;
    *tp = cco_timespec(is_later ? CCO_LOOK : 0);
    return 0;
}

bool cco_thread_is_blocked(cco_thread *thread) { return thread && CCO_LOAD(is_held_up, relaxed); }

/* Work has waited long once it is behind the task that never ends. */
int64_t cco_backlog_age(cco_backlog *backlog, int64_t now) {
    (void)backlog, (void)now;
    return CCO_LOAD(is_held_up, relaxed) ? CCO_SECOND : 0;
}

void cco_loop_collect(cco_loop *loop) { model_collect(loop); }

static bool look_is_needed(void) { return CCO_LOAD(is_held_up, relaxed) && !has_called_the_spare; }

void cco_loop_sleep(cco_loop *loop, int64_t until) {
    if (until == CCO_NEVER) {
        model_sleep(loop, false);
        return;
    }
    CHECK_AWAIT(look_is_needed() || needless_looks < MOST_NEEDLESS_LOOKS);
    if (look_is_needed() && !goes_to_the_end) check_succeed();
    if (!look_is_needed()) needless_looks++;
    has_slept = true;
    pool->workers->progress.stalled_time = 0; /* or no two looks would be the same state */
}

/* It lets go of the loop as a switch to a coroutine would. */
void cco_coroutine_resume(cco_coroutine *coroutine) {
    (void)coroutine;
    if (atomic_fetch_add(&started, 1) == 1) check_succeed();
    cco_loop_let_go(cco_this_thread());
    pool->scheduler.kind->submit(&pool->scheduler, &tasks[1], false);
    CCO_STORE(is_held_up, true, relaxed);
    check_exit();
}

/* ---- Scenarios ---- */

static void launch(void) { cco_worker_give(pool->workers, &tasks[0].ready); }

static void set_up(cco_scheduler *scheduler) {
    pool = (cco_pool *)scheduler;
    scheduler->kind->admit(scheduler);
    model_declare_pool(pool);
    check_ignore(&started);
    check_ignore(&is_held_up);
    check_ignore(&pool->references); /* the pool's owner never lets go */
    CCO_EACH_WORKER (each, pool) {
        check_ignore(&each->arrivals);
        check_ignore(&each->departures);
    }
}

static void launch_at_any_time(void *unused) {
    (void)unused;
    launch();
}

static void roused_at_the_start(void) {
    set_up(cco_pool_create_balanced(1));
    launch();
}

static void roused_after_a_rest(void) {
    set_up(cco_pool_create_balanced(1));
    model_spawn(launch_at_any_time, NULL);
}

static void hands_off(void) {
    goes_to_the_end = true;
    roused_at_the_start();
    model_spawn(run_spare, pool->workers);
}

static void wakes_a_thief(void) {
    goes_to_the_end = true;
    set_up(cco_pool_create(2));
    launch();
    /* The other scenarios cover these, and a thief that is woken in vain would add to their history without end. */
    CCO_EACH_WORKER (each, pool) {
        check_ignore(&each->is_idle);
        check_ignore(&each->backlog.size);
        check_ignore(&each->loop.has_news);
    }
    check_ignore(&pool->monitor_sleeps);
}

const check_scenario check_scenarios[] = {{"roused-at-the-start", roused_at_the_start, NULL},
                                          {"roused-after-a-rest", roused_after_a_rest, NULL},
                                          {"hands-off", hands_off, NULL},
                                          {"wakes-a-thief", wakes_a_thief, NULL},
                                          {0}};
