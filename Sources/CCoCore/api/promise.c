/* A promise for C: a latch and a result. */
#include "api/api.h"
#include "task/latch.h"

struct cco_promise {
    cco_latch settled;
    _Atomic uint32_t references;
    _Atomic bool is_taken; /* by the one call that writes the result */
    cco_status status;
    void *value;
};

static bool settle(cco_promise *promise, cco_status status, void *value) {
    if (atomic_exchange(&promise->is_taken, true)) return false;
    promise->status = status;
    promise->value = value;
    cco_latch_open(&promise->settled);
    return true;
}

cco_promise *cco_promise_create(void) {
    cco_promise *promise = cco_object_create(sizeof *promise);
    cco_latch_init(&promise->settled);
    atomic_init(&promise->references, 1);
    return promise;
}

cco_promise *cco_promise_retain(cco_promise *promise) {
    atomic_fetch_add_explicit(&promise->references, 1, memory_order_relaxed);
    return promise;
}

void cco_promise_release(cco_promise *promise) {
    if (cco_drop_reference(&promise->references)) cco_object_free(promise);
}

bool cco_promise_fulfill(cco_promise *promise, void *value) { return settle(promise, CCO_OK, value); }

bool cco_promise_reject(cco_promise *promise, cco_status failure) {
    if (failure == CCO_OK) cco_die("cco_promise_reject needs a failure; use cco_promise_fulfill for CCO_OK");
    return settle(promise, failure, NULL);
}

cco_status cco_await(cco_promise *promise, void **value) {
    cco_status status = cco_latch_wait(&promise->settled);
    if (status == CCO_OK) status = promise->status;
    if (status == CCO_OK && value) *value = promise->value;
    return status;
}

cco_latch *cco_promise_latch(cco_promise *promise) { return &promise->settled; }
