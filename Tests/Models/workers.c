/* A real pool's workers, without its monitor. A pool that is released must run all its work and then end
 * (sched/pool.c). And a wake may take a coroutine to the waker's worker, but never before it has left its own
 * (sched/balance.c). */
#include "sched/threads.h"
#include "support/stand_ins.h"

static cco_pool *pool;
static cco_job jobs[2];
static _Atomic int jobs_run;
static cco_channel *channel;
static cco_coroutine *pair[2];

/* ---- Stand-ins ---- */

static void run_worker(void *worker) { cco_worker_run(worker); }

cco_status cco_threads_run(const char *name, bool (*main)(void *), void *argument) {
    (void)name;
    if (main == cco_worker_run) model_spawn(run_worker, argument);
    return CCO_OK;
}

void cco_monitor_rouse(cco_pool *pool) { (void)pool; }

bool cco_worker_steal(cco_worker *thief) { return !thief; }

void cco_loop_collect(cco_loop *loop) { model_collect(loop); }

void cco_loop_sleep(cco_loop *loop, int64_t until) {
    (void)until;
    if (channel && model_has_ended(pair[0]) && model_has_ended(pair[1])) check_succeed();
    model_sleep(loop, false);
}

/* The first job submits the second to the last worker, as a theft would leave it. */
void cco_job_run(cco_job *job, cco_thread *thread) {
    (void)thread;
    if (job == jobs) {
        atomic_fetch_add(&pool->workers[pool->size - 1].arrivals, 1);
        cco_worker_give(&pool->workers[pool->size - 1], &jobs[1].ready);
    }
    atomic_fetch_add(&jobs_run, 1);
    pool->scheduler.kind->dismiss(&pool->scheduler, NULL);
}

/* ---- Scenarios ---- */

static void set_up(cco_scheduler *scheduler) {
    pool = (cco_pool *)scheduler;
    scheduler->kind->admit(scheduler);
    model_declare_pool(pool);
    atomic_fetch_add(&pool->references, 1); /* the checker's heap cannot be freed */
    check_ignore(&pool->references);
}

static void set_up_jobs(size_t workers) {
    set_up(cco_pool_create(workers));
    jobs[0].ready.is_job = jobs[1].ready.is_job = true;
    pool->scheduler.kind->submit_job(&pool->scheduler, jobs);
    check_ignore(&jobs_run);
    CCO_EACH_WORKER (each, pool) check_ignore(&each->is_idle);
}

static void release(void *unused) {
    (void)unused;
    cco_pool_release(&pool->scheduler);
}

static void released_meanwhile(void) {
    set_up_jobs(1);
    model_spawn(release, NULL);
}

static void released_first(void) {
    set_up_jobs(2);
    release(NULL);
}

static void both_jobs_have_run(void) { assert(CCO_LOAD(jobs_run, relaxed) == 2); }

static void receive(void) {
    long element = 0;
    cco_status status = cco_channel_receive(channel, &element);
    assert(status == CCO_OK && element == 1);
}

static void send(void) {
    cco_status status = cco_channel_send(channel, &(long){1});
    assert(status == CCO_OK);
}

static void waker_keeps_it(void) {
    set_up(cco_pool_create_balanced(2));
    channel = model_channel();
    for (int i = 0; i < 2; i++) {
        cco_loop *loop = &pool->workers[i].loop;
        pair[i] = model_coroutine(i ? send : receive, &pool->scheduler, loop);
        cco_queue_push(&loop->ready, &pair[i]->ready.waiter);
        check_ignore(&pair[i]->finished);
    }
}

const check_scenario check_scenarios[] = {{"released-meanwhile", released_meanwhile, both_jobs_have_run},
                                          {"released-first", released_first, both_jobs_have_run},
                                          {"waker-keeps-it", waker_keeps_it, NULL},
                                          {0}};
