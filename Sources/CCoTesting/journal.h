/* Who has run in an exploration, and the latest of their steps. */
#pragma once

#include "cco_testing.h"

typedef struct {
    cct_strand **strands;
    size_t strand_count;
    void *by_coroutine; /* a search tree of the strands of live coroutines */
    char **lines;       /* that the host has written */
    size_t line_count;
    cct_step current;
    bool is_closed;
    size_t step_count;
    cct_step *steps; /* a ring of CCT_KEPT_STEPS */
} cct_journal;

void cct_journal_init(cct_journal *journal);
void cct_journal_clear(cct_journal *journal);

cct_strand *cct_journal_add_strand(cct_journal *journal, cct_strand_kind kind);
cct_strand *cct_journal_strand_of(cct_journal *journal, const cco_ready *coroutine);
/* Once it has ended, since its address may next be another's. */
void cct_journal_forget_coroutine(cct_journal *journal, cct_strand *strand);

void cct_journal_begin_step(cct_journal *journal, cct_strand *strand, int64_t time);
void cct_journal_conclude_step(cct_journal *journal);
/* Something that the current step's strand does, with no place yet. NULL once the story has ended. */
cct_step *cct_journal_add_deed(cct_journal *journal, const char *deed);
void cct_journal_add_line(cct_journal *journal, const char *line);
