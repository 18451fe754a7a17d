#include "claim/waiter.h"
#include "base/lock.h"

bool cco_waitlist_has_other(cco_waitlist *list, cco_waiter *self) {
    cco_entry *entry;
    TAILQ_FOREACH (entry, list, link) {
        if (entry->waiter != self && cco_waiter_is_armed(entry->waiter)) return true;
    }
    return false;
}

void cco_entry_withdraw(cco_entry *entry, cco_thread *thread) {
    cco_lock_acquire(entry->lock, thread);
    if (entry->list) TAILQ_REMOVE(entry->list, entry, link);
    cco_lock_release(entry->lock, thread);
}

void cco_wake_all(cco_queue *claimed) {
    for (cco_waiter *waiter; (waiter = cco_queue_pop(claimed));) waiter->wake(waiter);
}
