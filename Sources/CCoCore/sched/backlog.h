/* A worker's backlog. Reading a count needs no lock; everything else needs the worker's. */
#pragma once

#include "sched/worker.h"

CCO_INLINE uint32_t cco_backlog_count(cco_worker *worker, cco_backlog_queue queue) {
    return CCO_LOAD(worker->counts[queue], relaxed);
}

CCO_INLINE uint32_t cco_backlog_coroutines(cco_worker *worker) {
    return cco_backlog_count(worker, CCO_FORKS) + cco_backlog_count(worker, CCO_PLACED);
}

CCO_INLINE uint32_t cco_backlog_size(cco_worker *worker) {
    return cco_backlog_coroutines(worker) + cco_backlog_count(worker, CCO_JOBS);
}

/* The coroutines that will stay with the worker. Its forks are not counted, since it may yet give them away. */
CCO_INLINE uint32_t cco_worker_load(cco_worker *worker) {
    return CCO_LOAD(worker->residents, relaxed) + cco_backlog_count(worker, CCO_PLACED);
}

/* The queue from which a thief would take a coroutine. */
CCO_INLINE cco_backlog_queue cco_backlog_exposed(cco_worker *worker) {
    return TAILQ_EMPTY(&worker->queues[CCO_FORKS]) ? CCO_PLACED : CCO_FORKS;
}

CCO_INLINE void cco_worker_engage(cco_worker *worker) {
    if (CCO_LIKELY(worker->is_engaged)) return;
    atomic_fetch_add(&worker->pool->references, 1);
    worker->is_engaged = true;
}

/* So many jobs are a crowd; see jobs.c. */
enum { CCO_CROWD = 1024 };

cco_runnables *cco_backlog_list_behind_crowd(cco_worker *worker, cco_runnable *job);
/* There must be one. */
cco_runnable *cco_backlog_steal_job(cco_worker *victim);

CCO_INLINE void cco_backlog_add(cco_worker *worker, cco_runnable *work, cco_backlog_queue queue) {
    if (queue == CCO_FORKS && TAILQ_EMPTY(&worker->queues[queue])) CCO_STORE(worker->has_forks, true, relaxed);
    if (queue == CCO_JOBS) CCO_BUMP(worker->jobs_added, 1);
    bool is_crowded = queue == CCO_JOBS && cco_backlog_count(worker, CCO_JOBS) >= CCO_CROWD;
    cco_runnables *list = is_crowded ? cco_backlog_list_behind_crowd(worker, work) : &worker->queues[queue];
    TAILQ_INSERT_TAIL(list, work, backlog);
    CCO_BUMP(worker->counts[queue], 1);
    CCO_BUMP(worker->activity, 1);
    cco_worker_engage(worker);
}

/* `list` is counted as part of `queue`. NULL if it is empty. */
CCO_INLINE cco_runnable *cco_backlog_take_from(cco_worker *worker, cco_backlog_queue queue, cco_runnables *list,
                                               bool newest) {
    cco_runnable *work = newest ? TAILQ_LAST(list, cco_runnables) : TAILQ_FIRST(list);
    if (!work) return NULL;
    if (work == TAILQ_FIRST(list) && queue == cco_backlog_exposed(worker)) CCO_BUMP(worker->ticket, 1);
    TAILQ_REMOVE(list, work, backlog);
    CCO_BUMP(worker->counts[queue], -1);
    CCO_BUMP(worker->activity, 1);
    if (queue == CCO_FORKS && TAILQ_EMPTY(list)) CCO_STORE(worker->has_forks, false, relaxed);
    return work;
}

CCO_INLINE cco_runnable *cco_backlog_take(cco_worker *worker, cco_backlog_queue queue, bool newest) {
    return cco_backlog_take_from(worker, queue, &worker->queues[queue], newest);
}
