/* The workers' sleep (sched/idle.c), in a real pool. It is given as many tasks as it has workers, and each task keeps
 * its worker for ever. So all must start, and any that waits beside a dormant worker is a deadlock. */
#include "sched/worker.h"
#include "support/stand_ins.h"

enum { MOST_WORKERS = 3 };

typedef struct {
    size_t workers;
    size_t sleepers;      /* this many are dormant before anything else happens; the rest are just starting */
    size_t from_outside;  /* tasks that another thread places. With 0, the first worker has one from the start */
    bool wakes_one;       /* that thread makes the last of its tasks ready on the second worker, as a wake does */
    bool pushes_jobs;     /* the first task pushes the remaining ones as jobs, and not as forks */
    int early_thefts;     /* how often a worker that is not in a task may be robbed */
    bool has_fresh_hints; /* the counters that only guide choices are never read stale */
} plan;

static plan the;
static cco_pool *pool;
static cco_runnable tasks[MOST_WORKERS];

/* The model's own records, which are outside the search. */
static _Atomic size_t started, asleep;
static _Atomic bool is_in_task[MOST_WORKERS];
static _Atomic int early_thefts;

/* ---- Stand-ins ---- */

static void *(*worker_main)(void *);

static void await_sleepers(size_t count) {
    CHECK_AWAIT(CCO_LOAD(asleep, relaxed) >= (count < the.sleepers ? count : the.sleepers));
    atomic_thread_fence(memory_order_seq_cst);
}

static void start_worker(void *worker) {
    await_sleepers((cco_worker *)worker - pool->workers);
    worker_main(worker);
}

cco_status cco_spawn_thread(const char *name, void *(*main)(void *), void *argument) {
    (void)name;
    worker_main = main;
    model_spawn(start_worker, argument);
    return CCO_OK;
}

void cco_loop_collect(cco_loop *loop) { model_collect(loop); }

/* The clock stands still, so a nap that runs its course makes the worker's sighting old enough to steal instead. Idle
 * workers could steal one task from each other without end, so a victim that is not in a task is robbed only so often.
 */
static void let_time_pass(cco_sighting *seen) {
    if (!seen->victim) return;
    if (!CCO_LOAD(is_in_task[seen->victim - pool->workers], relaxed)) {
        if (CCO_LOAD(early_thefts, relaxed) == the.early_thefts || check_choose(2)) return;
        CCO_BUMP(early_thefts, 1);
    }
    seen->time = -CCO_SECOND;
}

void cco_loop_sleep(cco_loop *loop, int64_t until) {
    if (CCO_LOAD(asleep, relaxed) < the.sleepers) {
        atomic_thread_fence(memory_order_seq_cst);
        CCO_BUMP(asleep, 1);
    }
    if (!model_sleep(loop, until != CCO_NEVER)) let_time_pass(&((cco_worker *)loop)->sighting);
}

/* The first task launches those that do not come from outside. */
static void run_task(cco_runnable *task) {
    cco_worker *worker = (cco_worker *)cco_this_thread()->loop;
    CCO_STORE(is_in_task[worker - pool->workers], true, relaxed);
    for (size_t i = the.from_outside ? the.from_outside : 1; task == tasks && i < pool->size; i++) {
        if (the.pushes_jobs) {
            pool->scheduler.kind->submit_job(&pool->scheduler, (cco_job *)&tasks[i]);
        } else {
            pool->scheduler.kind->submit(&pool->scheduler, (cco_coroutine *)&tasks[i], false);
        }
    }
    /* One that was woken belongs to its worker, and may rightly wait for that. */
    bool was_woken = the.wakes_one && task == &tasks[the.from_outside - 1];
    if (!was_woken && atomic_fetch_add(&started, 1) + 1 == pool->size - the.wakes_one) check_succeed();
    check_exit();
}

void cco_coroutine_resume(cco_coroutine *coroutine) { run_task((cco_runnable *)coroutine); }

/* ---- Scenarios ---- */

static void launch(void *unused) {
    (void)unused;
    await_sleepers(pool->size);
    size_t placed = the.from_outside - the.wakes_one;
    for (size_t i = 0; i < placed; i++) cco_pool_place(pool, &tasks[i], CCO_PLACED);
    if (the.wakes_one) cco_loop_post(&pool->workers[1].loop, &tasks[placed].waiter);
}

static void ignore_hints(cco_worker *worker) {
    void *hints[] = {&worker->activity,  &worker->ticket,    &worker->jobs_added,
                     &worker->residents, &worker->has_forks, &worker->is_idle};
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) check_ignore(hints[i]);
}

static void set_up(plan chosen) {
    the = chosen;
    cco_scheduler *scheduler = cco_pool_create(the.workers);
    pool = (cco_pool *)scheduler;
    scheduler->kind->admit(scheduler);
    if (the.from_outside) {
        model_spawn(launch, NULL);
    } else {
        cco_worker_place(pool->workers, tasks, CCO_PLACED);
    }
    check_ignore(&started);
    check_ignore(&asleep);
    check_ignore(&early_thefts);
    check_ignore(&pool->references); /* the pool's owner never lets go */
    CCO_EACH_WORKER (each, pool) {
        check_ignore(&is_in_task[each - pool->workers]);
        check_declare_lock(&each->lock);
        check_declare_lock(&each->loop.lock);
        if (the.has_fresh_hints) ignore_hints(each);
    }
}

static void two_start(void) { set_up((plan){.workers = 2}); }

static void two_rob_each_other(void) { set_up((plan){.workers = 2, .early_thefts = 1, .has_fresh_hints = true}); }

static void three_share_forks(void) {
    set_up((plan){.workers = 3, .sleepers = 3, .from_outside = 1, .has_fresh_hints = true});
}

static void recruit_has_its_own_work(void) {
    set_up((plan){.workers = 3, .sleepers = 3, .from_outside = 2, .wakes_one = true, .has_fresh_hints = true});
}

static void three_share_jobs(void) {
    set_up((plan){.workers = 3, .sleepers = 3, .from_outside = 1, .pushes_jobs = true, .has_fresh_hints = true});
}

const check_scenario check_scenarios[] = {{"two-start", two_start, NULL},
                                          {"two-rob-each-other", two_rob_each_other, NULL},
                                          {"three-share-forks", three_share_forks, NULL},
                                          {"recruit-has-its-own-work", recruit_has_its_own_work, NULL},
                                          {"three-share-jobs", three_share_jobs, NULL},
                                          {0}};
