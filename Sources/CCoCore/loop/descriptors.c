#include "loop/descriptors.h"
#include "loop/loop.h"

#include <errno.h>

enum { CHUNK = 256, CHUNKS = 1 << 16 };

static _Atomic(cco_descriptor *) chunks[CHUNKS];

cco_descriptor *cco_descriptor_numbered(int number) {
    if (number < 0 || number / CHUNK >= CHUNKS) cco_die("%d is not a descriptor that can be waited for", number);
    _Atomic(cco_descriptor *) *place = &chunks[number / CHUNK];
    cco_descriptor *chunk = CCO_LOAD(*place, acquire);
    if (CCO_UNLIKELY(!chunk)) {
        cco_descriptor *fresh = cco_checked(calloc(CHUNK, sizeof *fresh));
        for (int i = 0; i < CHUNK; i++) {
            fresh[i].number = number - number % CHUNK + i;
            TAILQ_INIT(&fresh[i].sides[CCO_READ].waiters);
            TAILQ_INIT(&fresh[i].sides[CCO_WRITE].waiters);
        }
        if (atomic_compare_exchange_strong(place, &chunk, fresh)) return &fresh[number % CHUNK];
        free(fresh);
    }
    return &chunk[number % CHUNK];
}

uint32_t cco_descriptor_awaited_events(cco_descriptor *record) {
    return (TAILQ_EMPTY(&record->sides[CCO_READ].waiters) ? 0 : cco_descriptor_interest(CCO_READ)) |
           (TAILQ_EMPTY(&record->sides[CCO_WRITE].waiters) ? 0 : cco_descriptor_interest(CCO_WRITE));
}

/* Not inlined, so that errno's address is this thread's. */
CCO_NOINLINE int cco_descriptor_watch(cco_descriptor *record, int epoll, uint32_t events) {
    struct epoll_event event = {events, {.u64 = (uint64_t)record->generation << 32 | (uint32_t)record->number}};
    if (epoll_ctl(epoll, EPOLL_CTL_MOD, record->number, &event) == 0) return 0;
    return errno == ENOENT && epoll_ctl(epoll, EPOLL_CTL_ADD, record->number, &event) == 0 ? 0 : errno;
}

/* Its reader has moved to another loop, and nobody waits here to write. Each event would wake this loop for nothing. */
static bool has_moved_away(cco_descriptor *record, cco_loop *loop) {
    uint64_t reader = record->sides[CCO_READ].registered_with;
    return loop->is_movable && record->is_owned && reader && reader != loop->serial &&
           TAILQ_EMPTY(&record->sides[CCO_WRITE].waiters);
}

static void stop_watching(cco_descriptor *record, cco_loop *loop) {
    epoll_ctl(CCO_LOAD(loop->epoll, relaxed), EPOLL_CTL_DEL, record->number, NULL);
    if (record->sides[CCO_WRITE].registered_with == loop->serial) record->sides[CCO_WRITE].registered_with = 0;
}

void cco_descriptor_deliver(const struct epoll_event *event, cco_loop *loop, cco_queue *claimed) {
    cco_thread *thread = cco_this_thread();
    cco_descriptor *record = cco_descriptor_numbered((int)(uint32_t)event->data.u64);
    cco_lock_acquire(&record->lock, thread);
    if (record->generation == event->data.u64 >> 32) {
        bool is_unwanted = has_moved_away(record, loop);
        if (event->events & (EPOLLERR | EPOLLHUP | EPOLLRDHUP)) record->has_hung_up = true;
        for (int direction = CCO_READ; direction <= CCO_WRITE; direction++) {
            if (!(event->events & (cco_descriptor_interest(direction) | EPOLLERR | EPOLLHUP))) continue;
            record->sides[direction].edges++;
            cco_waitlist_claim_all(&record->sides[direction].waiters, CCO_OK, claimed);
        }
        uint32_t remaining = record->is_owned ? 0 : cco_descriptor_awaited_events(record);
        if (remaining) cco_descriptor_watch(record, CCO_LOAD(loop->epoll, relaxed), remaining | EPOLLONESHOT);
        if (is_unwanted && !cco_descriptor_awaited_events(record)) stop_watching(record, loop);
    }
    cco_lock_release(&record->lock, thread);
}
