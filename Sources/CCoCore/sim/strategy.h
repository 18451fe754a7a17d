/* Choosing the next step. */
#pragma once

#include "sim/choices.h"

/* Something that could take the next step: a strand, or a timer that is due. */
typedef struct {
    cco_strand *strand; /* NULL for a timer */
    void *subject;      /* what to run or to fire */
    uint64_t since;     /* the turn from which it could have */
    int64_t rank;       /* a timer's, which stays the same while it is due */
    bool keeps_order;
} cco_candidate;

enum { CCO_MOST_DEMOTIONS = 3 };

typedef struct {
    bool is_uniform;
    uint32_t demotions[CCO_MOST_DEMOTIONS]; /* the numbers of the choices before which they happen */
    size_t demotion_count;
    uint64_t timer_salt;
    int64_t highest, lowest; /* priorities so far */
    cco_strand *previous;    /* that ran last */
} cco_strategy;

void cco_strategy_init(cco_strategy *strategy, cco_choices *choices);
/* Returns the index of one of the candidates, which are the due timers and then the strands, each oldest first. */
size_t cco_strategy_pick(cco_strategy *strategy, cco_choices *choices, const cco_candidate *candidates, size_t count,
                         uint64_t turn, bool *is_forced);
