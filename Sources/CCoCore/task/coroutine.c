/* What anyone who has a coroutine's handle can do with it. */
#include "task/coroutine.h"
#include "task/dependency.h"
#include "task/wait.h"

void cco_coroutine_retain(cco_coroutine *coroutine) {
    atomic_fetch_add_explicit(&coroutine->references, 1, memory_order_relaxed);
}

void cco_release(cco_coroutine *coroutine) {
    if (cco_drop_reference(&coroutine->references)) cco_coroutine_free(coroutine, cco_this_thread());
}

void cco_cancel(cco_coroutine *coroutine) {
    /* Not twice: that would reach children launched under a shield since the first time. */
    if (cco_coroutine_is_finished(coroutine) || cco_coroutine_is_cancelled(coroutine)) return;
    cco_region_cancel(&coroutine->region);
}

cco_status cco_join(cco_coroutine *coroutine) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK || cco_coroutine_is_finished(coroutine)) return status;
    return cco_wait_for_end(coroutine);
}

cco_coroutine *cco_coroutine_current(void) { return cco_this_thread()->fiber->coroutine; }
const char *cco_coroutine_name(cco_coroutine *coroutine) { return coroutine->name; }
cco_site cco_coroutine_site(cco_coroutine *coroutine) { return (cco_site){coroutine->file, coroutine->line}; }
bool cco_coroutine_is_finished(cco_coroutine *coroutine) { return CCO_LOAD(coroutine->finished, acquire); }
bool cco_coroutine_is_cancelled(cco_coroutine *coroutine) { return cco_region_is_cancelled(&coroutine->region); }

/* Most coroutines are never waited for, so one opens its latch only if it has been asked for. It takes its region's
 * lock after it has set `finished` and before it reads `is_awaited`, so whoever asks too late sees that and opens it.
 */
cco_latch *cco_coroutine_ended(cco_coroutine *coroutine) {
    cco_spin_lock(&coroutine->region.lock);
    bool is_too_late = !coroutine->is_awaited && cco_coroutine_is_finished(coroutine);
    if (!is_too_late && !coroutine->is_awaited) coroutine->is_awaited = true;
    cco_spin_unlock(&coroutine->region.lock);
    if (is_too_late) cco_latch_open(&coroutine->ended);
    return &coroutine->ended;
}

void cco_site_write(cco_site site, FILE *out) {
    fputs(site.file, out);
    if (site.line) fprintf(out, ":%u", site.line);
}

void cco_coroutine_write_label(cco_coroutine *coroutine, FILE *out) {
    fputs(coroutine->mailbox ? "actor " : "coroutine ", out);
    if (coroutine->name) fprintf(out, "\"%s\" ", coroutine->name);
    fputs("launched at ", out);
    cco_site_write(cco_coroutine_site(coroutine), out);
}

uint64_t cco_coroutine_assign_id(cco_coroutine *coroutine) {
    static _Atomic uint64_t last_id;
    uint64_t earlier = 0;
    uint64_t fresh = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
    return atomic_compare_exchange_strong(&coroutine->id, &earlier, fresh) ? fresh : earlier;
}
