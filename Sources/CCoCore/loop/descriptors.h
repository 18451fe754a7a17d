/* There is one record for each descriptor's number, shared by all loops and never freed. An event carries the number
 * and the record's generation, so one meant for an earlier use of the number is dropped. sync/descriptors.c waits on
 * them. */
#pragma once

#include "base/lock.h"
#include "claim/waiter.h"

#include <sys/epoll.h>

typedef struct {
    cco_waitlist waiters;
    /* For an owned descriptor: */
    uint64_t edges;           /* how many have come; starts at 1 */
    uint64_t drained_at;      /* an attempt at this count emptied it, so the next can wait first */
    uint64_t registered_with; /* a loop's serial */
} cco_descriptor_side;

struct cco_descriptor {
    cco_lock lock; /* guards the rest */
    cco_descriptor_side sides[2];
    int number;
    uint32_t generation;
    uint32_t users; /* calls that need the number to stay open */
    bool is_owned;
    bool is_closing;
    bool has_hung_up;
};

CCO_INLINE uint32_t cco_descriptor_interest(cco_direction direction) {
    return direction == CCO_READ ? EPOLLIN | EPOLLRDHUP : EPOLLOUT;
}

cco_descriptor *cco_descriptor_numbered(int number);

/* These two need the record's lock. The second returns 0 or an errno. */
uint32_t cco_descriptor_awaited_events(cco_descriptor *record);
int cco_descriptor_watch(cco_descriptor *record, int epoll, uint32_t events);

/* Claims whoever waits for this event, which came from the loop's epoll. */
void cco_descriptor_deliver(const struct epoll_event *event, cco_loop *loop, cco_queue *claimed);

/* With the record's lock held: ends every wait for it. */
CCO_INLINE cco_queue cco_descriptor_claim_all(cco_descriptor *record, cco_status status) {
    cco_queue claimed = {0};
    cco_waitlist_claim_all(&record->sides[CCO_READ].waiters, status, &claimed);
    cco_waitlist_claim_all(&record->sides[CCO_WRITE].waiters, status, &claimed);
    return claimed;
}
