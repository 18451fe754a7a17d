/* The choices of one run: made by chance or read from a script, and recorded either way. */
#pragma once

#include "cco_testing.h"

typedef struct {
    cct_plan plan;
    uint64_t random;
    size_t next_in_script;
    bool is_closed;
    uint32_t count;
    uint64_t fingerprint;
    cct_deviation *deviations;
    size_t deviation_count;
} cct_choices;

/* A number below `bound` that is no choice: it only serves to propose one. */
uint32_t cct_choices_roll(cct_choices *choices, uint32_t bound);
/* One of `count` values: the script's if there is a script, and otherwise `proposal`. */
uint32_t cct_choices_make(cct_choices *choices, uint32_t count, uint32_t proposal);
