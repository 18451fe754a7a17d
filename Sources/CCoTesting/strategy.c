/* Ordinarily a strand goes on until it waits, and then the oldest candidate follows, much as under cco_run. A run that
 * has no script departs from that in one of two ways, chosen by its seed:
 *
 *   Uniform: any candidate is as likely as any other, at every choice or at some. It finds bugs that need many
 *   switches.
 *   PCT (Burckhardt and others, 2010): each strand has a random priority, the highest always runs, and at a few random
 *   choices the running one drops to the bottom. It finds bugs that need one strand held back for long. */
#include "strategy.h"

/* Turns for which a candidate may be passed over, beyond one for each rival. Lower, and PCT cannot hold a strand back
 * through another's long work; higher, and a loop that polls for the strand uses up the run's steps. Guessed. */
enum { PATIENCE = 1000 };
enum { PRIORITIES = 1 << 30 };

void cct_strategy_init(cct_strategy *strategy, cct_choices *choices) {
    static const size_t demotion_counts[] = {0, 1, 1, 1, 2, 2, 2, CCT_MOST_DEMOTIONS};
    *strategy = (cct_strategy){.highest = PRIORITIES};
    strategy->is_uniform = cct_choices_roll(choices, 2) == 0;
    bool is_steady = cct_choices_roll(choices, 2) == 0;
    strategy->switch_odds = is_steady ? 4 : 1;
    strategy->pause_odds = is_steady ? PATIENCE : 4;
    strategy->timer_salt = cct_choices_roll(choices, UINT32_MAX);
    strategy->demotion_count = demotion_counts[cct_choices_roll(choices, sizeof demotion_counts / sizeof(size_t))];
    if (is_steady) strategy->demotion_count /= 2;
    for (size_t i = 0; i < strategy->demotion_count; i++) {
        strategy->demotions[i] = 1 + cct_choices_roll(choices, choices->plan.horizon);
    }
}

static int64_t priority_of(cct_strategy *strategy, cct_choices *choices, const cct_candidate *candidate) {
    cct_strand *strand = candidate->strand;
    if (!strand) {
        uint64_t state = strategy->timer_salt << 32 ^ (uint64_t)candidate->rank;
        return 1 + (int64_t)cco_simulation_roll(&state, PRIORITIES);
    }
    if (strand->priority == 0) strand->priority = 1 + (int64_t)cct_choices_roll(choices, PRIORITIES);
    return strand->priority;
}

void cct_strategy_demote(cct_strategy *strategy, cct_strand *strand) { strand->priority = --strategy->lowest; }

/* A strand that pauses may be polling, so it often drops too. But a pause promises no switch, so in some runs it hardly
 * ever does. */
static void demote_if_due(cct_strategy *strategy, cct_choices *choices) {
    cct_strand *previous = strategy->previous;
    if (!previous) return;
    bool is_due =
        previous->last_step.stop.end == CCO_STEP_PAUSED && cct_choices_roll(choices, strategy->pause_odds) == 0;
    for (size_t i = 0; i < strategy->demotion_count; i++) is_due |= strategy->demotions[i] == choices->count;
    if (is_due) cct_strategy_demote(strategy, previous);
}

static size_t propose(cct_strategy *strategy, cct_choices *choices, const cct_candidate *candidates, size_t count,
                      size_t ordinary) {
    if (choices->plan.is_scripted || choices->is_closed) return 0;
    if (strategy->is_uniform) {
        bool stays =
            candidates[ordinary].move == CCT_CONTINUES && cct_choices_roll(choices, strategy->switch_odds) != 0;
        return stays ? ordinary : cct_choices_roll(choices, (uint32_t)count);
    }
    demote_if_due(strategy, choices);
    size_t best = 0;
    int64_t highest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t priority = priority_of(strategy, choices, &candidates[i]);
        if (priority <= highest) continue;
        highest = priority;
        best = i;
    }
    return best;
}

static size_t decide(cct_strategy *strategy, cct_choices *choices, const cct_candidate *candidates, size_t count,
                     uint64_t turn, bool *is_forced) {
    cct_strand *previous = strategy->previous;
    bool goes_on = previous && previous->last_step.stop.end == CCO_STEP_COULD_GO_ON;
    size_t ordinary = 0;
    size_t oldest = 0;
    for (size_t i = 0; i < count; i++) {
        if (goes_on && candidates[i].strand == previous) ordinary = i;
        if (candidates[i].since < candidates[oldest].since) oldest = i;
    }
    if (turn - candidates[oldest].since > PATIENCE + count) {
        if (candidates[oldest].strand) candidates[oldest].strand->priority = ++strategy->highest;
        return oldest;
    }
    /* As a choice, 0 is the ordinary candidate, and the others follow in their order. */
    size_t proposal = propose(strategy, choices, candidates, count, ordinary);
    size_t value = proposal == ordinary ? 0 : proposal + (proposal < ordinary);
    value = cct_choices_make(choices, (uint32_t)count, (uint32_t)value);
    *is_forced = value != 0;
    return value == 0 ? ordinary : value - (value <= ordinary);
}

size_t cct_strategy_pick(cct_strategy *strategy, cct_choices *choices, const cct_candidate *candidates, size_t count,
                         uint64_t turn, bool *is_forced) {
    *is_forced = false;
    size_t pick = count > 1 ? decide(strategy, choices, candidates, count, turn, is_forced) : 0;
    strategy->previous = candidates[pick].strand;
    return pick;
}
