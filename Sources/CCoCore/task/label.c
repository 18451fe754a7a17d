#include "task/label.h"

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
