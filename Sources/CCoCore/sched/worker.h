/* A pool's workers and the coroutines that wait to start on them. pool.c runs them; placement.c moves work around. */
#pragma once

#include "sched/loop.h"
#include "sched/scheduler.h"

#include <pthread.h>

typedef struct cco_pool cco_pool;
typedef struct cco_worker cco_worker;
typedef TAILQ_HEAD(cco_unstarted, cco_coroutine) cco_unstarted;

/* What an idle worker last saw of the one that it may steal from. */
typedef struct {
    cco_worker *victim;
    uint32_t ticket;
    uint32_t activity;
    int64_t time;
} cco_sighting;

struct cco_worker {
    cco_loop loop;
    cco_pool *pool;
    cco_sighting sighting;
    uint32_t pool_activity; /* the others' activity when it last went idle */
    uint32_t aged_ticket;
    int64_t aged_since;
    uint32_t next_candidate;

    _Alignas(CCO_CACHE_LINE) cco_spin lock; /* guards this group; the atomics may be read without it */
    bool is_engaged;                        /* it holds a reference to the pool for its coroutines */
    cco_unstarted forks;                    /* launched by its own coroutines, oldest first */
    cco_unstarted placed;                   /* put here by others, oldest first */
    _Atomic uint32_t fork_count;
    _Atomic uint32_t placed_count;
    _Atomic uint32_t ticket;    /* changes when the coroutine that a thief would take leaves */
    _Atomic uint32_t activity;  /* counts arrivals and departures */
    _Atomic uint32_t residents; /* started here and not gone; written by its own thread */

    /* Apart, because every start on another worker reads them and they seldom change. */
    _Alignas(CCO_CACHE_LINE) _Atomic bool has_forks; /* `lock` */
    _Atomic bool is_dormant;                         /* asleep, and not watching for work to steal */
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

CCO_INLINE uint32_t cco_worker_backlog(cco_worker *worker) {
    return CCO_LOAD(worker->fork_count, relaxed) + CCO_LOAD(worker->placed_count, relaxed);
}

/* On the worker's own thread. */
void cco_worker_fork(cco_worker *worker, cco_coroutine *coroutine);
/* From outside the pool. */
void cco_pool_place(cco_pool *pool, cco_coroutine *coroutine);
/* The next to start, now pinned here, or NULL. With `in_turn`, one that has waited long comes before the newest. */
cco_coroutine *cco_worker_take(cco_worker *worker, bool in_turn);
/* Steals, spins or sleeps. The worker should then go round again. */
void cco_worker_idle(cco_worker *worker);
