/* Who has run in an exploration, and the latest of their steps. */
#pragma once

#include "sim/choices.h"
#include "task/coroutine.h"

typedef struct {
    cco_strand **strands;
    size_t strand_count;
    void *by_coroutine; /* a search tree of the strands of live coroutines */
    cco_step current;
    bool is_closed;
    size_t step_count;
    cco_step steps[CCO_KEPT_STEPS]; /* a ring */
} cco_journal;

cco_strand *cco_journal_add_strand(cco_journal *journal, cco_strand_kind kind);
cco_strand *cco_journal_strand_of(cco_journal *journal, cco_coroutine *coroutine);
/* Fills in the current step from a coroutine that has just run, and that the caller has retained. */
void cco_journal_observe(cco_journal *journal, cco_coroutine *coroutine, bool has_paused);
void cco_journal_conclude_step(cco_journal *journal);
void cco_journal_clear(cco_journal *journal);
