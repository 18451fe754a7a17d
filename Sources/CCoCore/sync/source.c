#include "sync/source.h"
#include "sync/channel.h"

cco_post cco_case_post(const cco_case *what) {
    if (what->kind != CCO_CASE_LATCH) return cco_channel_post(what->source, what->kind);
    cco_latch *latch = what->source;
    return (cco_post){&latch->lock, &latch->waiters};
}

bool cco_case_is_ready(const cco_case *what, cco_waiter *self) {
    if (what->kind != CCO_CASE_LATCH) return cco_channel_is_ready(what->source, what->kind, self);
    return ((cco_latch *)what->source)->is_open;
}

cco_status cco_case_attempt(const cco_case *what, cco_aftermath *after) {
    if (what->kind == CCO_CASE_SEND || what->kind == CCO_CASE_RECEIVE) return cco_channel_attempt(what, after);
    return cco_case_is_ready(what, NULL) ? CCO_OK : CCO_WOULD_WAIT;
}
