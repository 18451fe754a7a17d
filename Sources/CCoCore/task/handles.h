/* Swift's handle for a coroutine. Most launches discard theirs, and allocating and freeing it would be a fifth of their
 * cost. So when a coroutine ends and nobody else has its handle, the thread keeps the two for its next launch. */
#pragma once

#include "fiber/swift_state.h"
#include "task/coroutine.h"

/* Whether the engine's are the only references to a finished coroutine and to its handle. */
CCO_INLINE bool cco_handle_is_abandoned(cco_coroutine *coroutine) {
    return cco_swift_is_sole_reference(coroutine->handle) && CCO_LOAD(coroutine->references, acquire) == 2;
}

/* Gives up the engine's references to both. */
void cco_handle_release(cco_coroutine *coroutine);

/* For a coroutine that has finished. If it did so inside the call that launched it, that call still has the handle.
 * It is kept all the same, and checked when it is taken. */
CCO_INLINE void cco_handle_retire(cco_coroutine *coroutine, cco_thread *thread) {
    bool was_launched_with_it = coroutine->handle == coroutine->context; /* then its entry has emptied it */
    bool is_reusable = !CCO_SANITIZED && was_launched_with_it && !coroutine->name && !coroutine->mailbox &&
                       (cco_handle_is_abandoned(coroutine) || (coroutine->began_at_once && !coroutine->waits_on));
    if (CCO_LIKELY(is_reusable && thread->spare_handles.count < CCO_MOST_SPARES)) {
        cco_spares_give(&thread->spare_handles, coroutine);
    } else {
        cco_handle_release(coroutine);
    }
}

/* For a thread that exits. */
void cco_handles_free_spares(cco_thread *thread);
