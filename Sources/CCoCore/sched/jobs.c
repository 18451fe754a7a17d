/* The order of a worker's jobs. It is the order of arrival, until a crowd waits.
 *
 * In that order a tree of Tasks would unfold in breadth, and all of it would be in memory at once. So the Tasks that
 * start behind a crowd wait apart, and the newest runs first, as a fork does. A Task that has run before never does
 * that, or two that talk would keep all others out. The two lists take turns. */
#include "sched/backlog.h"

/* Jobs from one list before it is the other's turn. A parent that each child wakes then runs once for many of them. */
enum { RUN = 16 };
/* One start in this many is the oldest, so that nothing is buried for ever. */
enum { STARTS_FOR_THE_OLDEST = 1024 };
/* More starts in a row than this that each bring a new Task are a chain or a stream, with no leaves to come back from.
 * Then every other start is the oldest. */
enum { DEEPEST_TREE = 64 };

/* Swift numbers its Tasks in the order of their creation. One that is taken for new by mistake is so only once. */
cco_runnables *cco_backlog_list_behind_crowd(cco_worker *worker, cco_runnable *job) {
    uint64_t task = cco_job_task((cco_job *)job);
    if (task <= worker->late_starts.newest_task) return &worker->queues[CCO_JOBS];
    worker->late_starts.newest_task = task;
    return &worker->late_starts.list;
}

static bool is_oldests_turn(cco_late_starts *late) {
    bool has_grown = late->newest_task != late->newest_at_last_start;
    late->newest_at_last_start = late->newest_task;
    if (!late->took_oldest) late->descent = has_grown ? late->descent + 1 : 0;
    bool is_endless = late->descent > DEEPEST_TREE;
    late->took_oldest = ++late->taken % STARTS_FOR_THE_OLDEST == 0 || (is_endless && !late->took_oldest);
    return late->took_oldest;
}

CCO_NOINLINE static cco_runnable *take_in_turn(cco_worker *worker) {
    cco_late_starts *late = &worker->late_starts;
    if (late->turn == 2 * RUN || (late->turn >= RUN && TAILQ_EMPTY(&worker->queues[CCO_JOBS]))) late->turn = 0;
    if (late->turn++ >= RUN) return cco_backlog_take(worker, CCO_JOBS, false);
    return cco_backlog_take_from(worker, CCO_JOBS, &late->list, !is_oldests_turn(late));
}

cco_runnable *cco_worker_take_job(cco_worker *worker) {
    cco_spin_lock(&worker->lock);
    bool is_in_order = TAILQ_EMPTY(&worker->late_starts.list);
    cco_runnable *job = CCO_LIKELY(is_in_order) ? cco_backlog_take(worker, CCO_JOBS, false) : take_in_turn(worker);
    cco_spin_unlock(&worker->lock);
    return job;
}

/* The oldest start is the nearest to a tree's root, and so has the most work below it. */
cco_runnable *cco_backlog_steal_job(cco_worker *victim) {
    cco_runnable *start = cco_backlog_take_from(victim, CCO_JOBS, &victim->late_starts.list, false);
    return start ? start : cco_backlog_take(victim, CCO_JOBS, false);
}
