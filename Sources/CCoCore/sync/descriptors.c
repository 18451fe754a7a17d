/* Waiting for descriptors. One that is only lent to us is armed anew, one shot, for each wait. One that we own is
 * registered once with each loop that waits on it, by edges, and a wait costs no system call. */
#include "loop/descriptors.h"
#include "sync/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static const char *const waits_on[] = {[CCO_READ] = "a readable descriptor", [CCO_WRITE] = "a writable descriptor"};

static cco_direction direction_of(const cco_case *what) {
    return what->kind == CCO_CASE_READABLE ? CCO_READ : CCO_WRITE;
}

static cco_status refuse_closed(void) { return cco_refuse(CCO_MISUSE, "the descriptor is not open"); }

/* With the lock held. CCO_WOULD_WAIT for a regular file, which is always ready. */
static cco_status watch(cco_descriptor *record, cco_loop *poller, uint32_t events) {
    int failure = cco_descriptor_watch(record, CCO_LOAD(poller->epoll, relaxed), events);
    if (!failure) return CCO_OK;
    if (failure == EPERM) return CCO_WOULD_WAIT;
    if (failure == EBADF) return refuse_closed();
    return cco_refuse(CCO_OUT_OF_RESOURCES, "epoll cannot watch the descriptor; see fs.epoll.max_user_watches");
}

cco_status cco_poller_begin(cco_loop **poller) {
    cco_thread *thread = cco_this_thread();
    cco_status status = cco_may_suspend(thread);
    if (status != CCO_OK) return status;
    *poller = cco_loop_serving(thread->fiber->coroutine);
    status = *poller ? cco_loop_open_epoll(*poller) : CCO_OUT_OF_RESOURCES;
    if (status == CCO_OK) atomic_fetch_add_explicit(&(*poller)->descriptor_waits, 1, memory_order_relaxed);
    return status;
}

void cco_poller_end(cco_loop *poller) { atomic_fetch_sub_explicit(&poller->descriptor_waits, 1, memory_order_relaxed); }

void *cco_descriptor_source(int number) {
    static cco_descriptor none = {.number = -1};
    return number < 0 || fcntl(number, F_GETFD) < 0 ? &none : cco_descriptor_numbered(number);
}

cco_sign_up_place cco_descriptor_place(const cco_case *what) {
    cco_descriptor *record = what->source;
    return (cco_sign_up_place){&record->lock, &record->sides[direction_of(what)].waiters};
}

const char *cco_descriptor_wait_name(const cco_case *what) { return waits_on[direction_of(what)]; }

static cco_status try_number(int number, cco_direction direction) {
    struct pollfd now = {.fd = number, .events = direction == CCO_READ ? POLLIN : POLLOUT};
    int ready = poll(&now, 1, 0);
    if (number < 0 || now.revents & POLLNVAL) return refuse_closed();
    return ready > 0 ? CCO_OK : CCO_WOULD_WAIT;
}

cco_status cco_descriptor_try(const cco_case *what) {
    return try_number(((cco_descriptor *)what->source)->number, direction_of(what));
}

cco_status cco_descriptor_arm(const cco_case *what, cco_loop *poller) {
    cco_descriptor *record = what->source;
    uint32_t others = cco_descriptor_awaited_events(record);
    if (!others) record->generation++;
    return watch(record, poller, others | cco_descriptor_interest(direction_of(what)) | EPOLLONESHOT);
}

/* With the lock held, which it releases. `armed` is how registering the descriptor went. */
static cco_status wait_locked(cco_descriptor *record, cco_direction direction, cco_status armed) {
    cco_thread *thread = cco_this_thread();
    if (armed == CCO_OK) {
        return cco_wait_on(thread, &record->lock, &record->sides[direction].waiters, NULL, thread->fiber->region,
                           waits_on[direction]);
    }
    record->sides[direction].registered_with = 0;
    cco_lock_release(&record->lock, thread);
    return armed == CCO_WOULD_WAIT ? CCO_OK : armed;
}

cco_status cco_wait_descriptor(int number, cco_direction direction) {
    cco_status status = cco_checkpoint();
    if (status == CCO_OK) status = try_number(number, direction);
    if (status != CCO_WOULD_WAIT) return status;

    cco_loop *poller;
    status = cco_poller_begin(&poller);
    if (status != CCO_OK) return status;
    cco_descriptor *record = cco_descriptor_numbered(number);
    cco_case what = {.kind = direction == CCO_READ ? CCO_CASE_READABLE : CCO_CASE_WRITABLE, .source = record};
    cco_lock_acquire(&record->lock, cco_this_thread());
    status = wait_locked(record, direction, cco_descriptor_arm(&what, poller));
    cco_poller_end(poller);
    return status;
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

static cco_status wait_for_edge_on(cco_loop *poller, cco_owned owned, cco_direction direction, uint64_t seen) {
    cco_thread *thread = cco_this_thread();
    if (!lock_if_open(owned, thread)) return CCO_CLOSED;
    cco_descriptor_side *ours = &owned.record->sides[direction];
    if (ours->edges != seen) {
        cco_lock_release(&owned.record->lock, thread);
        return CCO_OK;
    }
    bool is_new_here = ours->registered_with != poller->serial;
    ours->registered_with = poller->serial;
    uint32_t edges = cco_descriptor_interest(CCO_READ) | EPOLLOUT | EPOLLET;
    return wait_locked(owned.record, direction, is_new_here ? watch(owned.record, poller, edges) : CCO_OK);
}

static cco_status wait_for_edge(cco_owned owned, cco_direction direction, uint64_t seen) {
    cco_loop *poller;
    cco_status status = cco_poller_begin(&poller);
    if (status != CCO_OK) return status;
    status = wait_for_edge_on(poller, owned, direction, seen);
    cco_poller_end(poller);
    return status;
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
    record->generation++;
    record->is_closing = true;
    record->users++;
    cco_queue claimed = cco_descriptor_claim_all(record, CCO_CLOSED);
    cco_lock_release(&record->lock, thread);
    cco_owned_end(owned);
    cco_wake_all(&claimed);
}
