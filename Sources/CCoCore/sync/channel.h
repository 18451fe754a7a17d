#pragma once

#include "base/ring.h"
#include "sync/source.h"

struct cco_channel {
    cco_lock lock; /* guards all that changes but `references` */
    cco_ring buffer;
    size_t capacity;
    bool closed;
    bool keeps_latest;
    bool is_plain; /* it is open, its elements are words, it makes senders wait when full, and no scout has come */
    _Atomic uint32_t references;
    cco_waitlist receivers;
    cco_waitlist senders;
    cco_element element;
    cco_waitlist watchers; /* waiting for it to be closed and drained */
    const char *send_wait;
    const char *receive_wait;
};

cco_channel *cco_channel_retain(cco_channel *channel);

/* See sync/source.h. */
cco_sign_up_place cco_channel_place(cco_channel *channel, cco_case_kind kind);
bool cco_channel_is_ready(cco_channel *channel, cco_case_kind kind, cco_waiter *self);
cco_status cco_channel_attempt(const cco_case *what, cco_aftermath *after);
