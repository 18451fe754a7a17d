#include "journal.h"
#include "memory.h"

#include <search.h>

static int by_object(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const cct_strand *)left)->object;
    uintptr_t b = (uintptr_t)((const cct_strand *)right)->object;
    return (a > b) - (a < b);
}

void cct_journal_init(cct_journal *journal) {
    journal->steps = cct_checked(malloc(CCT_KEPT_STEPS * sizeof *journal->steps));
}

static void keep(void *strand) { (void)strand; }

void cct_journal_clear(cct_journal *journal) {
    tdestroy(journal->by_coroutine, keep);
    for (size_t i = 0; i < journal->strand_count; i++) {
        free(journal->strands[i]->name);
        free(journal->strands[i]);
    }
    for (size_t i = 0; i < journal->line_count; i++) free(journal->lines[i]);
    free(journal->strands);
    free(journal->lines);
    free(journal->steps);
}

cct_strand *cct_journal_add_strand(cct_journal *journal, cct_strand_kind kind) {
    cct_strand *strand = cct_checked(calloc(1, sizeof *strand));
    strand->kind = kind;
    strand->number = (uint32_t)journal->strand_count;
    strand->root = strand;
    CCT_APPEND(journal->strands, journal->strand_count, strand);
    return strand;
}

cct_strand *cct_journal_strand_of(cct_journal *journal, const cco_ready *coroutine) {
    cct_strand key; /* the rest of it is large, and is not compared */
    key.object = coroutine->coroutine;
    cct_strand **known = tfind(&key, &journal->by_coroutine, by_object);
    if (known) return *known;
    cct_strand *strand = cct_journal_add_strand(journal, CCT_STRAND_COROUTINE);
    strand->object = coroutine->coroutine;
    strand->site = coroutine->site;
    if (coroutine->name) strand->name = cct_checked(strdup(coroutine->name));
    cct_checked(tsearch(strand, &journal->by_coroutine, by_object));
    return strand;
}

void cct_journal_forget_coroutine(cct_journal *journal, cct_strand *strand) {
    tdelete(strand, &journal->by_coroutine, by_object);
}

void cct_journal_begin_step(cct_journal *journal, cct_strand *strand, int64_t time) {
    cct_step *step = &journal->current;
    step->strand = strand;
    step->is_forced = false;
    step->time = time;
    step->due = 0;
    step->other = NULL;
    step->stop.end = CCO_STEP_ENDED;
    step->stop.waits_on = NULL;
    step->stop.place.count = 0;
}

/* A strand that went on where it could have been interrupted has taken one step, as far as a reader cares. */
static cct_step *write_down(cct_journal *journal) {
    cct_step *step = &journal->current;
    cct_step *last = &journal->steps[(journal->step_count - 1) % CCT_KEPT_STEPS];
    bool went_on = journal->step_count > 0 && last->strand == step->strand && last->time == step->time && !last->deed &&
                   (last->stop.end == CCO_STEP_COULD_GO_ON || last->stop.end == CCO_STEP_PAUSED);
    step->is_forced |= went_on && last->is_forced;
    cct_step *entry = went_on ? last : &journal->steps[journal->step_count++ % CCT_KEPT_STEPS];
    *entry = *step;
    return entry;
}

void cct_journal_conclude_step(cct_journal *journal) {
    if (journal->current.strand) journal->current.strand->last_step = journal->current;
    if (!journal->is_closed) write_down(journal);
}

cct_step *cct_journal_add_deed(cct_journal *journal, const char *deed) {
    if (journal->is_closed) return NULL;
    cct_step *entry = write_down(journal);
    journal->current.is_forced = false;
    entry->deed = deed;
    entry->stop.place.count = 0;
    return entry;
}

void cct_journal_add_line(cct_journal *journal, const char *line) {
    if (journal->is_closed) return;
    CCT_APPEND(journal->lines, journal->line_count, cct_checked(strdup(line)));
    journal->steps[journal->step_count++ % CCT_KEPT_STEPS] =
        (cct_step){.time = journal->current.time, .deed = journal->lines[journal->line_count - 1]};
}
