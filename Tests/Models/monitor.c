/* A balanced pool's monitor (sched/monitor.c), in a real pool of one worker. A task keeps the worker's thread for ever,
 * and a second must still start. So the monitor must be roused, seize the worker, and give it to a new thread. */
#include "loop/ownership.h"
#include "sched/worker.h"
#include "support/stand_ins.h"

/* Each attempt to seize adds to the loop's history. So only so many looks may come while none is needed: before the
 * worker is held up, or after it has been given to the spare. */
enum { MOST_NEEDLESS_LOOKS = 2 };

static cco_pool *pool;
static cco_runnable tasks[2];
static _Atomic(cco_worker *) worker_for_the_spare;
static cco_thread *monitor;
static bool goes_to_the_end; /* otherwise it is enough that the monitor looks once the worker is held up */

/* The model's own records, which are outside the search. */
static _Atomic bool is_held_up;
static _Atomic int started;

/* The monitor's. */
static int needless_looks;
static bool has_slept, has_called_the_spare;

/* ---- Stand-ins ---- */

static void *(*crew_main)(void *);

static void run_monitor(void *context) { cco_monitor_run(context); }

static void run_crew(void *worker) { crew_main(worker); }

static void run_spare(void *unused) {
    (void)unused;
    CHECK_AWAIT(CCO_LOAD(worker_for_the_spare, acquire));
    crew_main(pool->workers);
}

/* One more thread can be started after the pool's own. */
cco_status cco_spawn_thread(const char *name, void *(*main)(void *), void *argument) {
    (void)name;
    if (main == cco_monitor_run) {
        monitor = model_spawn(run_monitor, argument);
    } else if (!crew_main) {
        crew_main = main;
        model_spawn(run_crew, argument);
    } else if (has_called_the_spare) {
        return CCO_OUT_OF_RESOURCES;
    } else {
        has_called_the_spare = true;
        CCO_STORE(worker_for_the_spare, argument, release);
    }
    return CCO_OK;
}

/* It stands still, except that the monitor's first reading after a whole sleep is a millisecond later. */
int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    (void)clock_id;
    bool is_later = cco_thread_if_attached() == monitor && has_slept;
    if (is_later) has_slept = false;
    *tp = cco_timespec(is_later ? CCO_MILLISECOND : 0);
    return 0;
}

void cco_loop_collect(cco_loop *loop) { model_collect(loop); }

static bool look_is_needed(void) { return CCO_LOAD(is_held_up, relaxed) && !has_called_the_spare; }

void cco_loop_sleep(cco_loop *loop, int64_t until) {
    if (loop != &pool->monitor_bed || until == CCO_NEVER) {
        model_sleep(loop, false); /* a lone worker has nothing to watch, so even its naps need no end */
        return;
    }
    CHECK_AWAIT(look_is_needed() || needless_looks < MOST_NEEDLESS_LOOKS);
    if (look_is_needed() && !goes_to_the_end) check_succeed();
    if (!look_is_needed()) needless_looks++;
    has_slept = true;
    cco_pulse *pulse = &pool->workers->pulse;
    if (pulse->stalled_looks > 1) pulse->stalled_looks = 1; /* or no two looks would be the same state */
}

/* It lets go of the loop as a switch to a coroutine would. */
void cco_coroutine_resume(cco_coroutine *coroutine) {
    (void)coroutine;
    if (atomic_fetch_add(&started, 1) == 1) check_succeed();
    cco_loop_let_go(cco_this_thread());
    pool->scheduler.kind->submit(&pool->scheduler, (cco_coroutine *)&tasks[1], false);
    CCO_STORE(is_held_up, true, relaxed);
    check_exit();
}

/* ---- Scenarios ---- */

static void launch(void *unused) {
    (void)unused;
    cco_pool_place(pool, &tasks[0], CCO_PLACED);
}

static void ignore_hints(cco_worker *worker) {
    void *hints[] = {&worker->loop.turns,    &worker->loop.calls, &worker->talkative_spells, &worker->spells,
                     &worker->watches_until, &worker->cpu_clock,  &worker->activity,         &worker->ticket,
                     &worker->has_forks,     &worker->residents,  &worker->pool->strays,     &worker->pool->threads};
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) check_ignore(hints[i]);
}

static void set_up(void) {
    cco_scheduler *scheduler = cco_pool_create_balanced(1);
    pool = (cco_pool *)scheduler;
    scheduler->kind->admit(scheduler);
    model_spawn(run_spare, NULL);
    check_ignore(&started);
    check_ignore(&is_held_up);
    check_ignore(&pool->references); /* the pool's owner never lets go */
    ignore_hints(pool->workers);
    check_declare_lock(&pool->workers->lock);
    check_declare_lock(&pool->workers->loop.lock);
    check_declare_lock(&pool->monitor_bed.lock);
}

static void launch_after_a_rest(void *unused) {
    CHECK_AWAIT(CCO_LOAD(pool->workers->is_dormant, acquire));
    launch(unused);
}

static void roused_at_the_start(void) {
    set_up();
    launch(NULL);
}

static void roused_after_a_rest(void) {
    set_up();
    needless_looks = MOST_NEEDLESS_LOOKS - 1; /* with a third thread, more would take too long */
    model_spawn(launch_after_a_rest, NULL);
}

static void hands_over(void) {
    goes_to_the_end = true;
    roused_at_the_start();
}

const check_scenario check_scenarios[] = {{"roused-at-the-start", roused_at_the_start, NULL},
                                          {"roused-after-a-rest", roused_after_a_rest, NULL},
                                          {"hands-over", hands_over, NULL},
                                          {0}};
