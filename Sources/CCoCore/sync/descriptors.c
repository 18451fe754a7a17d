/* Waiting for descriptors. One that is only lent to us is armed anew, one shot, for each wait. One that we own is
 * registered once with each loop that waits on it, by edges, and a wait costs no system call. */
#include "loop/descriptors.h"
#include "host/sync.h"
#include "task/wait.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static const char *const waits_on[] = {[CCO_READ] = "a readable descriptor", [CCO_WRITE] = "a writable descriptor"};

/* With the lock held, which it releases. It registers with `loop` first unless `events` is 0. */
static cco_status wait_locked(cco_descriptor *record, cco_direction direction, cco_loop *loop, uint32_t events) {
    cco_thread *thread = cco_this_thread();
    int failure = events ? cco_descriptor_watch(record, CCO_LOAD(loop->epoll, relaxed), events) : 0;
    if (failure) {
        record->sides[direction].registered_with = 0;
        cco_lock_release(&record->lock, thread);
        if (failure == EPERM) return CCO_OK; /* a regular file, which never makes anyone wait */
        if (failure == EBADF) return cco_refuse(CCO_MISUSE, "the descriptor is not open");
        return cco_refuse(CCO_OUT_OF_RESOURCES, "epoll cannot watch the descriptor; see fs.epoll.max_user_watches");
    }
    atomic_fetch_add_explicit(&loop->descriptor_waits, 1, memory_order_relaxed);
    cco_status status = cco_wait_on(thread, &record->lock, &record->sides[direction].waiters, NULL,
                                    thread->fiber->region, waits_on[direction]);
    atomic_fetch_sub_explicit(&loop->descriptor_waits, 1, memory_order_relaxed);
    return status;
}

/* The loop whose epoll will serve the calling coroutine. */
static cco_status find_loop(cco_loop **loop) {
    cco_thread *thread = cco_this_thread();
    cco_status status = cco_may_suspend(thread);
    if (status != CCO_OK) return status;
    *loop = cco_loop_serving(thread->fiber->coroutine);
    return *loop ? cco_loop_open_epoll(*loop) : CCO_OUT_OF_RESOURCES;
}

cco_status cco_wait_descriptor(int number, cco_direction direction) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    struct pollfd now = {.fd = number, .events = direction == CCO_READ ? POLLIN : POLLOUT};
    int ready = poll(&now, 1, 0);
    if (number < 0 || now.revents & POLLNVAL) return cco_refuse(CCO_MISUSE, "the descriptor is not open");
    if (ready > 0) return CCO_OK;

    cco_loop *loop;
    status = find_loop(&loop);
    if (status != CCO_OK) return status;
    cco_descriptor *record = cco_descriptor_numbered(number);
    cco_lock_acquire(&record->lock, cco_this_thread());
    uint32_t others = cco_descriptor_awaited_events(record);
    if (!others) record->generation++;
    return wait_locked(record, direction, loop, others | cco_descriptor_interest(direction) | EPOLLONESHOT);
}

cco_owned cco_owned_adopt(int number) {
    cco_thread *thread = cco_this_thread();
    cco_descriptor *record = cco_descriptor_numbered(number);
    cco_lock_acquire(&record->lock, thread);
    cco_owned owned = {record, ++record->generation};
    record->is_owned = true;
    record->has_hung_up = false;
    for (cco_descriptor_side *each = record->sides; each <= &record->sides[CCO_WRITE]; each++) {
        each->edges = 1;
        each->drained_at = each->registered_with = 0;
    }
    cco_lock_release(&record->lock, thread);
    return owned;
}

/* Locks the record, unless this use of the number has ended. */
static bool lock_if_open(cco_owned owned, cco_thread *thread) {
    cco_lock_acquire(&owned.record->lock, thread);
    if (CCO_LIKELY(owned.record->generation == owned.generation)) return true;
    cco_lock_release(&owned.record->lock, thread);
    return false;
}

cco_status cco_owned_use(cco_owned owned) {
    cco_thread *thread = cco_this_thread();
    if (!lock_if_open(owned, thread)) return CCO_CLOSED;
    owned.record->users++;
    cco_lock_release(&owned.record->lock, thread);
    return CCO_OK;
}

static cco_status wait_for_edge(cco_owned owned, cco_direction direction, uint64_t seen) {
    cco_loop *loop;
    cco_status status = find_loop(&loop);
    if (status != CCO_OK) return status;
    cco_thread *thread = cco_this_thread();
    if (!lock_if_open(owned, thread)) return CCO_CLOSED;
    cco_descriptor_side *ours = &owned.record->sides[direction];
    if (ours->edges != seen) {
        cco_lock_release(&owned.record->lock, thread);
        return CCO_OK;
    }
    bool is_new_here = ours->registered_with != loop->serial;
    ours->registered_with = loop->serial;
    return wait_locked(owned.record, direction, loop,
                       is_new_here ? cco_descriptor_interest(CCO_READ) | EPOLLOUT | EPOLLET : 0);
}

cco_status cco_owned_attempt(cco_owned owned, cco_direction direction, uint64_t *edge) {
    cco_status status = *edge ? wait_for_edge(owned, direction, *edge) : cco_checkpoint();
    cco_descriptor_side *ours = &owned.record->sides[direction];
    while (status == CCO_OK) {
        cco_thread *thread = cco_this_thread();
        if (!lock_if_open(owned, thread)) return CCO_CLOSED;
        *edge = ours->edges;
        bool is_drained = ours->drained_at == *edge && !owned.record->has_hung_up && thread->fiber->coroutine;
        ours->drained_at = 0;
        if (!is_drained) owned.record->users++;
        cco_lock_release(&owned.record->lock, thread);
        if (!is_drained) break;
        status = wait_for_edge(owned, direction, *edge);
    }
    return status;
}

void cco_owned_end(cco_owned owned) {
    cco_thread *thread = cco_this_thread();
    cco_descriptor *record = owned.record;
    cco_lock_acquire(&record->lock, thread);
    bool closes = --record->users == 0 && record->is_closing;
    if (closes) record->is_closing = record->is_owned = false;
    cco_lock_release(&record->lock, thread);
    if (closes) close(record->number);
}

void cco_owned_mark_drained(cco_owned owned, cco_direction direction, uint64_t edge) {
    cco_thread *thread = cco_this_thread();
    if (!lock_if_open(owned, thread)) return;
    owned.record->sides[direction].drained_at = edge;
    cco_lock_release(&owned.record->lock, thread);
}

void cco_owned_close(cco_owned owned) {
    cco_thread *thread = cco_this_thread();
    cco_descriptor *record = owned.record;
    if (!lock_if_open(owned, thread)) return;
    cco_queue claimed = {0};
    record->generation++;
    record->is_closing = true;
    record->users++;
    cco_waitlist_claim_all(&record->sides[CCO_READ].waiters, CCO_CLOSED, &claimed);
    cco_waitlist_claim_all(&record->sides[CCO_WRITE].waiters, CCO_CLOSED, &claimed);
    cco_lock_release(&record->lock, thread);
    cco_owned_end(owned);
    cco_wake_all(&claimed);
}
