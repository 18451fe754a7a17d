/* How messages, snapshots and traces refer to a coroutine. */
#pragma once

#include "task/coroutine.h"

#include <stdio.h>

/* Such as: coroutine "reader" launched at Pool.swift:12 */
void cco_coroutine_write_label(cco_coroutine *coroutine, FILE *out);
/* Leaves out a line of 0, which is what a launch from C has. */
void cco_site_write(cco_site site, FILE *out);

uint64_t cco_coroutine_assign_id(cco_coroutine *coroutine);

/* Above 0, and never reused. It is given out when first asked for, so that a launch need not touch a shared counter. */
CCO_INLINE uint64_t cco_coroutine_id(cco_coroutine *coroutine) {
    uint64_t id = CCO_LOAD(coroutine->id, relaxed);
    return CCO_LIKELY(id) ? id : cco_coroutine_assign_id(coroutine);
}
