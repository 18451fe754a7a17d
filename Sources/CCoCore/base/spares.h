/* One thread's freed records of one size, kept for reuse because malloc would be a large part of a launch. */
#pragma once

#include "base/base.h"

enum { CCO_MOST_SPARES = 1024 };

typedef struct {
    void *first; /* each record's first word points to the next */
    unsigned count;
} cco_spares;

CCO_INLINE void *cco_spares_take(cco_spares *spares, size_t size) {
    void *record = spares->first;
    if (CCO_UNLIKELY(!record)) return cco_checked(malloc(size));
    memcpy(&spares->first, record, sizeof(void *));
    __builtin_prefetch(spares->first, 1);
    spares->count--;
    return record;
}

/* A sanitizer must see each record freed, or it could not notice a later use. */
CCO_INLINE void cco_spares_give(cco_spares *spares, void *record) {
    if (CCO_SANITIZED || CCO_UNLIKELY(spares->count == CCO_MOST_SPARES)) {
        free(record);
        return;
    }
    memcpy(record, &spares->first, sizeof(void *));
    spares->first = record;
    spares->count++;
}

static inline void cco_spares_clear(cco_spares *spares) {
    while (spares->first) free(cco_spares_take(spares, 0));
}
