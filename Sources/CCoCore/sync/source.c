#include "sync/source.h"
#include "sync/channel.h"

cco_sign_up_place cco_case_place(const cco_case *what) {
    if (what->kind != CCO_CASE_LATCH) return cco_channel_place(what->source, what->kind);
    cco_latch *latch = what->source;
    return (cco_sign_up_place){&latch->lock, &latch->waiters};
}

bool cco_case_is_ready(const cco_case *what, cco_waiter *self) {
    if (what->kind != CCO_CASE_LATCH) return cco_channel_is_ready(what->source, what->kind, self);
    return ((cco_latch *)what->source)->is_open;
}

cco_status cco_case_attempt(const cco_case *what, cco_aftermath *after) {
    if (what->kind == CCO_CASE_SEND || what->kind == CCO_CASE_RECEIVE) return cco_channel_attempt(what, after);
    return cco_case_is_ready(what, NULL) ? CCO_OK : CCO_WOULD_WAIT;
}
