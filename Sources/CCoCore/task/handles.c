#include "task/handles.h"

void cco_handle_release(cco_coroutine *coroutine) {
    cco_swift_release(coroutine->handle);
    cco_release(coroutine);
}

CCO_NOINLINE static void *let_go(cco_coroutine *coroutine) {
    cco_handle_release(coroutine);
    return NULL;
}

void *cco_handle_take_spare(void) {
    cco_thread *thread = cco_thread_if_attached();
    if (!thread || !thread->spare_handles.first) return NULL;
    cco_coroutine *coroutine = cco_spares_take(&thread->spare_handles, 0);
    return CCO_LIKELY(cco_handle_is_abandoned(coroutine)) ? coroutine->handle : let_go(coroutine);
}

void cco_handles_free_spares(cco_thread *thread) {
    while (thread->spare_handles.first) cco_handle_release(cco_spares_take(&thread->spare_handles, 0));
}
