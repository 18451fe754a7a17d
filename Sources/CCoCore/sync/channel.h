#pragma once

#include "base/ring.h"
#include "sync/source.h"

struct cco_channel {
    cco_lock lock; /* guards all that changes but `references` */
    cco_ring buffer;
    size_t capacity;
    bool closed;
    bool keeps_latest;
    bool was_cancelled;
    _Atomic uint32_t references;
    cco_waitlist receivers;
    cco_waitlist senders;
    cco_element element;
    cco_waitlist watchers; /* waiting for it to be closed and drained */
    void *failure;         /* see cco_channel_fail */
    const char *send_wait;
    const char *receive_wait;
};

/* With the lock held, and with no checkpoint. */
cco_status cco_channel_send_and_unlock(cco_channel *channel, void *element, cco_thread *thread);
