/* A gate that opens once. Promises, joins and groups wait on one. */
#pragma once

#include "base/lock.h"
#include "claim/waiter.h"
#include "host/task.h"

struct cco_latch {
    cco_lock lock;
    cco_waitlist waiters; /* `lock` */
    bool is_open;         /* `lock` */
};

CCO_INLINE void cco_latch_init(cco_latch *latch) {
    latch->lock = (cco_lock){.streak = 0};
    TAILQ_INIT(&latch->waiters);
    latch->is_open = false;
}

void cco_latch_open(cco_latch *latch);
/* With no checkpoint. See cco_wait_on for `region`. */
cco_status cco_latch_wait_in(cco_latch *latch, cco_region *region, const char *what);
