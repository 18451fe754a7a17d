#include "choices.h"
#include "memory.h"

uint32_t cct_choices_roll(cct_choices *choices, uint32_t bound) { return cco_simulation_roll(&choices->random, bound); }

/* A script that was edited may ask for a value that this choice does not have. */
static uint32_t read_script(cct_choices *choices, uint32_t count) {
    if (choices->next_in_script == choices->plan.script_length) return 0;
    cct_deviation next = choices->plan.script[choices->next_in_script];
    if (next.index != choices->count) return 0;
    choices->next_in_script++;
    return next.value < count ? next.value : 0;
}

uint32_t cct_choices_make(cct_choices *choices, uint32_t count, uint32_t proposal) {
    if (count < 2 || choices->is_closed) return 0;
    uint32_t value = choices->plan.is_scripted ? read_script(choices, count) : proposal;
    if (value != 0) CCT_APPEND(choices->deviations, choices->deviation_count, (cct_deviation){choices->count, value});
    choices->count++;
    choices->fingerprint = (choices->fingerprint ^ ((uint64_t)count << 32 | value)) * UINT64_C(0x100000001b3) + 1;
    return value;
}
