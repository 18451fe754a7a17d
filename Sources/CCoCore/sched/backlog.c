#include "sched/backlog.h"

/* A lower priority gets one turn after it has been passed over this often, so that it is slow but never starves. */
enum { PASSES = 128 };

void cco_backlog_add(cco_backlog *backlog, cco_runnable *work) {
    cco_spin_lock(&backlog->lock);
    cco_queue_push(&backlog->queues[work->priority], &work->waiter);
    CCO_BUMP(backlog->size, 1);
    cco_spin_unlock(&backlog->lock);
}

void cco_backlog_nest(cco_backlog *backlog, cco_runnable *child) {
    cco_spin_lock(&backlog->lock);
    cco_waiter **link = backlog->sibling ? &backlog->sibling->next : &backlog->nested.first;
    child->waiter.next = *link;
    if (!*link) backlog->nested.last = &child->waiter;
    backlog->sibling = *link = &child->waiter;
    CCO_BUMP(backlog->size, 1);
    cco_spin_unlock(&backlog->lock);
}

/* The rest of the static functions need the lock. */

static void unnest(cco_backlog *backlog) {
    cco_queue_append(&backlog->queues[CCO_PRIORITY_DEFAULT], &backlog->nested);
    backlog->sibling = NULL;
}

CCO_INLINE cco_queue *queue_of(cco_backlog *backlog, unsigned priority) {
    return priority == CCO_PRIORITY_DEFAULT && backlog->nested.first ? &backlog->nested : &backlog->queues[priority];
}

/* Nested entries are newer than the watched ones, unless there are no others left. */
CCO_INLINE cco_waiter *pop(cco_backlog *backlog, cco_queue *queue) {
    CCO_BUMP(backlog->size, -1);
    if (backlog->watched > (queue == &backlog->nested ? cco_backlog_size(backlog) : 0)) backlog->watched--;
    backlog->sibling = NULL;
    return cco_queue_pop(queue);
}

/* `waiting` has a bit for each of several priorities. The lower ones take their rare turns in rotation. */
CCO_NOINLINE static int choose_priority(cco_backlog *backlog, unsigned waiting) {
    if (++backlog->passes % PASSES == 0) {
        waiting &= waiting - 1;
        for (unsigned skips = backlog->passes / PASSES % __builtin_popcount(waiting); skips > 0; skips--) {
            waiting &= waiting - 1;
        }
    }
    return __builtin_ctz(waiting);
}

/* The backlog is not empty. */
CCO_INLINE cco_queue *next_queue(cco_backlog *backlog) {
    unsigned waiting = (backlog->nested.first != NULL) << CCO_PRIORITY_DEFAULT;
    for (unsigned priority = 0; priority < CCO_PRIORITIES; priority++) {
        waiting |= (backlog->queues[priority].first != NULL) << priority;
    }
    return queue_of(backlog, waiting & (waiting - 1) ? choose_priority(backlog, waiting) : __builtin_ctz(waiting));
}

cco_runnable *cco_backlog_take(cco_backlog *backlog) {
    cco_spin_lock(&backlog->lock);
    cco_waiter *next = cco_backlog_size(backlog) > 0 ? pop(backlog, next_queue(backlog)) : NULL;
    cco_spin_unlock(&backlog->lock);
    return cco_runnable_of(next);
}

cco_runnable *cco_backlog_take_lone_launch(cco_backlog *backlog) {
    cco_spin_lock(&backlog->lock);
    cco_queue *queue = queue_of(backlog, CCO_PRIORITY_DEFAULT);
    cco_runnable *lone = cco_backlog_size(backlog) == 1 ? cco_runnable_of(queue->first) : NULL;
    cco_waiter *launch = lone && !lone->is_job && !lone->top ? pop(backlog, queue) : NULL;
    cco_spin_unlock(&backlog->lock);
    return cco_runnable_of(launch);
}

void cco_backlog_end_slice(cco_backlog *backlog) {
    cco_spin_lock(&backlog->lock);
    unnest(backlog);
    cco_spin_unlock(&backlog->lock);
}

/* It holds one lock at a time, so two workers can rob each other. */
static uint32_t move(cco_backlog *from, cco_backlog *to, uint32_t most, unsigned highest, unsigned lowest) {
    cco_queue taken[CCO_PRIORITIES] = {0};
    uint32_t count = 0;
    cco_spin_lock(&from->lock);
    unnest(from);
    for (unsigned priority = highest; priority <= lowest; priority++) {
        cco_queue *queue = &from->queues[priority];
        for (; count < most && queue->first; count++) {
            cco_runnable_of(queue->first)->has_moved = true;
            cco_queue_push(&taken[priority], pop(from, queue));
        }
    }
    cco_spin_unlock(&from->lock);

    cco_spin_lock(&to->lock);
    for (unsigned priority = highest; priority <= lowest; priority++) {
        cco_queue_append(&to->queues[priority], &taken[priority]);
    }
    CCO_BUMP(to->size, count);
    cco_spin_unlock(&to->lock);
    return count;
}

uint32_t cco_backlog_move(cco_backlog *from, cco_backlog *to, uint32_t most) {
    return move(from, to, most, 0, CCO_PRIORITIES - 1);
}

void cco_backlog_move_priority(cco_backlog *from, cco_backlog *to, cco_priority_level priority) {
    move(from, to, UINT32_MAX, priority, priority);
}

int64_t cco_backlog_age(cco_backlog *backlog, int64_t now) {
    cco_spin_lock(&backlog->lock);
    if (backlog->watched == 0) {
        backlog->watched = cco_backlog_size(backlog);
        backlog->watched_since = now;
    }
    int64_t age = now - backlog->watched_since;
    cco_spin_unlock(&backlog->lock);
    return age;
}
