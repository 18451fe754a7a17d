#include "sync/source.h"

CCO_INLINE bool is_of_channel(const cco_case *what) { return what->kind <= CCO_CASE_DRAINED; }

cco_sign_up_place cco_case_place(const cco_case *what) {
    if (is_of_channel(what)) return cco_channel_place(what->source, what->kind);
    if (what->kind == CCO_CASE_WAKE) return cco_wait_queue_place(what->source);
    if (cco_case_is_of_descriptor(what)) return cco_descriptor_place(what);
    cco_latch *latch = what->source;
    return (cco_sign_up_place){&latch->lock, &latch->waiters};
}

bool cco_case_is_ready(const cco_case *what, cco_waiter *self) {
    if (is_of_channel(what)) return cco_channel_is_ready(what->source, what->kind, self);
    if (what->kind == CCO_CASE_WAKE) return cco_wait_queue_is_ready(what->source, what->slot);
    return ((cco_latch *)what->source)->is_open;
}

cco_status cco_case_attempt(const cco_case *what, cco_aftermath *after) {
    if (what->kind == CCO_CASE_SEND || what->kind == CCO_CASE_RECEIVE) return cco_channel_attempt(what, after);
    return cco_case_is_ready(what, NULL) ? CCO_OK : CCO_WOULD_WAIT;
}

cco_status cco_case_try_without_element(const cco_case *what) {
    if (cco_case_is_of_descriptor(what)) return cco_descriptor_try(what);
    cco_thread *thread = cco_this_thread();
    cco_lock *lock = cco_case_place(what).lock;
    cco_lock_acquire(lock, thread);
    bool is_ready = cco_case_is_ready(what, NULL);
    cco_lock_release(lock, thread);
    return is_ready ? CCO_OK : CCO_WOULD_WAIT;
}
