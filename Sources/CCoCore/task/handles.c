#include "task/handles.h"

void *cco_handle_take_spare(void) {
    cco_thread *thread = cco_thread_if_attached();
    if (!thread || !thread->spare_handles.first) return NULL;
    cco_coroutine *coroutine = cco_spares_take(&thread->spare_handles, 0);
    return coroutine->handle;
}

void cco_handles_free_spares(cco_thread *thread) {
    while (thread->spare_handles.first) {
        cco_coroutine *coroutine = cco_spares_take(&thread->spare_handles, 0);
        cco_swift_release(coroutine->handle);
        cco_release(coroutine);
    }
}
