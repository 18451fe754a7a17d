/* Choosing the next step. */
#pragma once

#include "choices.h"

typedef enum { CCT_FIRES, CCT_STARTS, CCT_CONTINUES } cct_move;

/* Something that could take the next step: a timer that is due, a coroutine or a job, or a thread that was interrupted.
 */
typedef struct {
    cct_strand *strand; /* NULL for a timer */
    void *subject;      /* the timer, the runnable or the thread */
    uint64_t since;     /* the turn from which it could have */
    uint32_t rank;      /* a timer's, which stays the same while it is due */
    uint8_t move;
    bool waits_for_main; /* those start one at a time, oldest first */
} cct_candidate;

enum { CCT_MOST_DEMOTIONS = 3 };

typedef struct {
    bool is_uniform;
    uint32_t switch_odds; /* uniform: a strand that could go on faces a draw at one choice in so many */
    uint32_t pause_odds;  /* PCT: one pause in so many demotes */
    uint32_t demotions[CCT_MOST_DEMOTIONS]; /* the numbers of the choices before which they happen */
    size_t demotion_count;
    uint64_t timer_salt;
    int64_t highest, lowest; /* priorities so far */
    cct_strand *previous;    /* that ran last */
} cct_strategy;

void cct_strategy_init(cct_strategy *strategy, cct_choices *choices);
/* Returns the index of one of the candidates, which are the due timers and then the strands, each oldest first. */
size_t cct_strategy_pick(cct_strategy *strategy, cct_choices *choices, const cct_candidate *candidates, size_t count,
                         uint64_t turn, bool *is_forced);
/* Puts a strand behind all the others. */
void cct_strategy_demote(cct_strategy *strategy, cct_strand *strand);
