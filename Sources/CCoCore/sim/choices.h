/* The choices of one run: made by chance or read from a script, and recorded either way. */
#pragma once

#include "base/base.h"
#include "host/exploration.h"

typedef struct {
    cco_plan plan;
    uint64_t random;
    size_t next_in_script;
    bool is_closed;
    uint32_t count;
    uint64_t fingerprint;
    cco_deviation *deviations;
    size_t deviation_count;
} cco_choices;

/* Makes room for one more in an array that has `count` elements, by doubling at each power of two. */
#define CCO_GROW(array, count)                                                                                         \
    do {                                                                                                               \
        if (((count) & ((count)-1)) == 0)                                                                              \
            (array) = cco_checked(reallocarray(array, 2 * (count) + 1, sizeof(__typeof__(*(array)))));                 \
    } while (0)

/* A number below `bound` that is no choice: it only serves to propose one. */
uint32_t cco_choices_roll(cco_choices *choices, uint32_t bound);
/* One of `count` values: the script's if there is a script, and otherwise `proposal`. */
uint32_t cco_choices_make(cco_choices *choices, uint32_t count, uint32_t proposal);
