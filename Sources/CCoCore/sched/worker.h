/* A pool and its workers. A worker is a loop, and a backlog of work that any worker could do instead.
 *
 *   pool.c       the scheduler, and a worker's round
 *   backlog.h    the backlog's three queues
 *   placement.c  which worker new work goes to
 *   jobs.c       the order of a worker's jobs
 *   idle.c       a worker with nothing to do: stealing, sleeping
 *   crew.c       the threads that drive the workers
 *
 * A balanced pool is the same pool, with movable loops and two more files:
 *
 *   balance.c    when a started coroutine goes to another worker
 *   monitor.c    when a worker goes to another thread */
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

/* Swift Tasks that have not started, and came while a crowd of jobs waited. They count as CCO_JOBS. */
typedef struct {
    cco_runnables list; /* oldest first */
    uint64_t newest_task;
    uint64_t newest_at_last_start;
    uint32_t turn;
    uint32_t taken;
    uint32_t descent; /* starts in a row after which a new Task came */
    bool took_oldest;
} cco_late_starts;

/* What an idle worker last saw of the one that it may steal from. */
typedef struct {
    cco_worker *victim;
    uint32_t ticket;
    uint32_t activity;
    uint32_t jobs_added;
    int64_t time;
} cco_sighting;

/* The same, of one whose ready coroutines it may take. */
typedef struct {
    cco_worker *victim;
    uint32_t spells;
    uint32_t calls;
    int64_t time;
} cco_ready_sighting;

/* What the monitor saw of a worker at its last look. */
typedef struct {
    uint32_t rounds;
    uint32_t calls;
    uint32_t stalled_looks; /* in a row */
    int64_t cpu_time;       /* of its thread; read only while it is stalled */
} cco_pulse;

struct cco_worker {
    cco_loop loop;
    cco_pool *pool;

    /* These belong to the loop's owner. */
    cco_sighting sighting;
    uint32_t pool_activity; /* the others' activity when it last went idle */
    uint32_t aged_ticket;
    int64_t aged_since;
    uint32_t next_candidate;
    uint32_t starts_owed;     /* in this round, before those that are ready */
    uint32_t starts_in_a_row; /* made ahead of the ready; see choose_next */
    bool is_jobs_turn;
    bool is_lookout; /* others may be counting on it to steal; see idle.c */
    cco_ready_sighting ready_sighting;
    int64_t spell_began; /* a spell lasts from one idleness to the next */
    uint32_t calls_before_spell;

    _Alignas(CCO_CACHE_LINE) cco_spin lock;   /* guards this group; the atomics may be read without it */
    bool is_engaged;                          /* it holds a reference to the pool for its work */
    cco_runnables queues[CCO_BACKLOG_QUEUES]; /* oldest first */
    _Atomic uint32_t counts[CCO_BACKLOG_QUEUES];
    _Atomic uint32_t ticket;     /* changes when the coroutine that a thief would take leaves */
    _Atomic uint32_t activity;   /* counts arrivals and departures */
    _Atomic uint32_t jobs_added; /* ever */
    _Atomic uint32_t residents;  /* coroutines that belong to its loop; see cco_worker_count_residents */
    cco_late_starts late_starts;

    /* Apart, because every start on another worker reads them and they seldom change. */
    _Alignas(CCO_CACHE_LINE) _Atomic bool has_forks; /* `lock` */
    _Atomic bool is_dormant;                         /* asleep, and not watching for work to steal */

    _Alignas(CCO_CACHE_LINE) _Atomic bool is_idle; /* in cco_worker_idle */
    /* The rest are for a balanced pool. */
    _Atomic uint32_t spells;
    _Atomic uint32_t talkative_spells; /* in a row */
    _Atomic int64_t watches_until;     /* until then it naps instead of lying dormant */
    _Atomic clockid_t cpu_clock;       /* of the thread that drives it */

    _Alignas(CCO_CACHE_LINE) cco_pulse pulse; /* the monitor's */
};

typedef enum {
    CCO_POOL_PINNING,
    CCO_POOL_BALANCED,
    CCO_POOL_RESTLESS /* balanced, and it moves whatever it can whenever it can */
} cco_pool_policy;

typedef struct cco_spare cco_spare;

struct cco_pool {
    cco_scheduler scheduler;
    cco_worker *workers;
    size_t size;
    cco_pool_policy policy;
    _Atomic size_t running;  /* the first this many have a thread */
    _Atomic uint32_t strays; /* threads that have lost their worker, and are still in the code that held it up */
    _Atomic bool monitor_sleeps;

    pthread_mutex_t crew_lock;
    LIST_HEAD(, cco_spare) spares; /* `crew_lock`; the latest first */
    bool has_monitor;              /* `crew_lock` */
    cco_loop monitor_bed;          /* the monitor only sleeps on it */

    _Alignas(CCO_CACHE_LINE) _Atomic uint32_t dormant;
    _Atomic uint32_t watching;
    _Alignas(CCO_CACHE_LINE) _Atomic uint32_t references; /* its owner's, and each engaged worker's */
    _Atomic uint32_t threads;                             /* and one more until the last reference goes */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name that it declares */
#define CCO_EACH_WORKER(each, pool)                                                                                    \
    for (cco_worker *each = (pool)->workers, *end_of_workers = each + CCO_LOAD((pool)->running, acquire);              \
         each < end_of_workers; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Only the loop's owner writes the count, unless the loop can change hands. */
CCO_INLINE void cco_worker_count_residents(cco_worker *worker, int change) {
    if (CCO_UNLIKELY(worker->loop.is_movable)) {
        atomic_fetch_add(&worker->residents, change);
    } else {
        CCO_BUMP(worker->residents, change);
    }
}

CCO_INLINE bool cco_pool_has_ended(cco_pool *pool) { return CCO_LOAD(pool->references, acquire) == 0; }

/* ---- pool.c ---- */

/* Drives the worker, which the thread has entered. Returns true when it has lost it, or false when the pool ends. */
bool cco_worker_serve(cco_worker *worker);
/* For each thread that exits, and for the last reference. The last of them frees the pool. */
void cco_pool_drop_thread(cco_pool *pool);

/* ---- crew.c ---- */

/* Starts whichever threads are missing. */
cco_status cco_crew_start(cco_pool *pool);
/* Has a spare or a new thread drive a worker that the caller has seized. False if there is none to be had. */
bool cco_crew_replace(cco_worker *worker);
bool cco_crew_can_spare_thread(cco_scheduler *scheduler);
void cco_crew_dismiss_spares(cco_pool *pool);

/* ---- placement.c ---- */

/* From any thread that keeps the pool alive. */
void cco_worker_place(cco_worker *worker, cco_runnable *work, cco_backlog_queue queue);
/* From outside the pool. */
void cco_pool_place(cco_pool *pool, cco_runnable *work, cco_backlog_queue queue);
/* The next coroutine to start, now resident here, or NULL. With `in_turn`, one that has waited long comes first. */
cco_runnable *cco_worker_take_coroutine(cco_worker *worker, bool in_turn);

/* ---- jobs.c ---- */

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

/* ---- balance.c ---- */

/* Whether a worker that made so many calls in that time was computing or blocked, and not just talking. */
bool cco_is_laborious(uint32_t calls, int64_t time);
/* From any thread, so the answer may be stale. */
bool cco_worker_seems_to_have_ready(cco_worker *worker);

typedef enum { CCO_NOTHING_TO_TAKE, CCO_WORTH_WATCHING, CCO_TAKEN } cco_relief;

/* For an idle worker: takes ready coroutines that have been kept waiting elsewhere. */
cco_relief cco_worker_relieve_another(cco_worker *worker);
/* From any thread. Has an idle worker look for such coroutines, and returns whether there was one. */
bool cco_pool_ask_for_relief(cco_pool *pool);
/* For a stray that is back, and so leaves a CPU free. */
void cco_pool_offer_cpu(cco_pool *pool);
/* The oldest ready coroutine that should run on this thread, or NULL. It sends the older ones where they belong. */
cco_runnable *cco_worker_take_ready(cco_worker *worker);
void cco_worker_begin_spell(cco_worker *worker);
void cco_worker_end_spell(cco_worker *worker);

/* ---- monitor.c ---- */

void *cco_monitor_run(void *context);
/* For a worker that has just cleared `is_idle`. */
void cco_monitor_rouse(cco_pool *pool);
