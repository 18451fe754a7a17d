/* A pool and its workers. A worker is a loop, and a backlog of work that any worker could do instead.
 *
 *   pool.c       the scheduler, and a worker's round        idle.c     a worker with nothing to do: stealing, sleeping
 *   backlog.h    the backlog's three queues                 placement.c  which worker new work goes to */
#pragma once

#include "host/sched.h"
#include "loop/loop.h"
#include "task/scheduler.h"

#include <pthread.h>

typedef struct cco_pool cco_pool;
typedef struct cco_worker cco_worker;

typedef enum {
    CCO_FORKS,  /* coroutines launched by the worker's own, not started yet */
    CCO_PLACED, /* coroutines put here by others: not started yet, or arriving on a visit */
    CCO_JOBS,
    CCO_BACKLOG_QUEUES
} cco_backlog_queue;

typedef TAILQ_HEAD(cco_runnables, cco_runnable) cco_runnables;

/* What an idle worker last saw of the one that it may steal from. */
typedef struct {
    cco_worker *victim;
    uint32_t ticket;
    uint32_t activity;
    uint32_t jobs_added;
    int64_t time;
} cco_sighting;

struct cco_worker {
    cco_loop loop;
    cco_pool *pool;

    /* These belong to the loop's owner. */
    cco_sighting sighting;
    uint32_t pool_activity; /* the others' activity when it last went idle */
    uint32_t aged_ticket;
    int64_t aged_since;
    uint32_t next_candidate;
    uint32_t starts_owed; /* in this round, before those that are ready */
    bool is_jobs_turn;
    bool is_lookout; /* others may be counting on it to steal; see idle.c */

    _Alignas(CCO_CACHE_LINE) cco_spin lock;   /* guards this group; the atomics may be read without it */
    bool is_engaged;                          /* it holds a reference to the pool for its work */
    cco_runnables queues[CCO_BACKLOG_QUEUES]; /* oldest first */
    _Atomic uint32_t counts[CCO_BACKLOG_QUEUES];
    _Atomic uint32_t ticket;     /* changes when the coroutine that a thief would take leaves */
    _Atomic uint32_t activity;   /* counts arrivals and departures */
    _Atomic uint32_t jobs_added; /* ever */
    _Atomic uint32_t residents;  /* coroutines that belong to its loop; see cco_worker_count_residents */

    /* Apart, because every start on another worker reads them and they seldom change. */
    _Alignas(CCO_CACHE_LINE) _Atomic bool has_forks; /* `lock` */
    _Atomic bool is_dormant;                         /* asleep, and not watching for work to steal */

    _Alignas(CCO_CACHE_LINE) _Atomic bool is_idle; /* in cco_worker_idle */
};

struct cco_pool {
    cco_scheduler scheduler;
    cco_worker *workers;
    size_t size;
    _Atomic size_t running; /* the first this many have a thread */
    pthread_mutex_t starting;
    _Alignas(CCO_CACHE_LINE) _Atomic uint32_t dormant;
    _Atomic uint32_t watching;
    _Alignas(CCO_CACHE_LINE) _Atomic uint32_t references; /* its owner's, and each engaged worker's */
    _Atomic uint32_t threads;                             /* and one more until the last reference goes */
};

#define CCO_EACH_WORKER(each, pool)                                                                                    \
    for (cco_worker *each = (pool)->workers, *end_of_workers = each + CCO_LOAD((pool)->running, acquire);              \
         each < end_of_workers; each++)

/* Only the loop's owner writes the count, unless the loop can change hands. */
CCO_INLINE void cco_worker_count_residents(cco_worker *worker, int change) {
    if (CCO_UNLIKELY(worker->loop.is_movable)) {
        atomic_fetch_add(&worker->residents, change);
    } else {
        CCO_BUMP(worker->residents, change);
    }
}

/* ---- placement.c ---- */

/* On a thread that is driving the worker, or was. */
void cco_worker_push(cco_worker *worker, cco_runnable *work, cco_backlog_queue queue);
/* From any thread that keeps the pool alive. */
void cco_worker_place(cco_worker *worker, cco_runnable *work, cco_backlog_queue queue);
/* From outside the pool. */
void cco_pool_place(cco_pool *pool, cco_runnable *work, cco_backlog_queue queue);
/* The next coroutine to start, now resident here, or NULL. With `in_turn`, one that has waited long comes first. */
cco_runnable *cco_worker_take_coroutine(cco_worker *worker, bool in_turn);
cco_runnable *cco_worker_take_job(cco_worker *worker);

/* ---- idle.c ---- */

/* Steals, spins or sleeps. The worker should then go round again. */
void cco_worker_idle(cco_worker *worker);
/* Before a worker whose `is_lookout` is set runs anything. */
void cco_worker_pass_on_watch(cco_worker *worker);
/* Returns whether this call ended it. The caller then pokes the worker's loop. */
bool cco_worker_end_dormancy(cco_worker *worker);
void cco_pool_recruit_slowly(cco_pool *pool);

/* After adding to a backlog: sees that some idle worker is watching the backlogs, if there is one. */
CCO_INLINE void cco_pool_recruit(cco_pool *pool) {
    if (CCO_LOAD(pool->dormant, seq_cst) > 0 && CCO_LOAD(pool->watching, seq_cst) == 0) cco_pool_recruit_slowly(pool);
}
