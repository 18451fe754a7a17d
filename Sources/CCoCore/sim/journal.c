#include "sim/journal.h"
#include "fiber/frames.h"

#include <search.h>

static int by_object(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const cco_strand *)left)->object;
    uintptr_t b = (uintptr_t)((const cco_strand *)right)->object;
    return (a > b) - (a < b);
}

cco_strand *cco_journal_add_strand(cco_journal *journal, cco_strand_kind kind) {
    cco_strand *strand = cco_checked(calloc(1, sizeof *strand));
    strand->kind = kind;
    strand->number = (uint32_t)journal->strand_count;
    CCO_GROW(journal->strands, journal->strand_count);
    return journal->strands[journal->strand_count++] = strand;
}

cco_strand *cco_journal_strand_of(cco_journal *journal, cco_coroutine *coroutine) {
    cco_site site = cco_coroutine_site(coroutine);
    const char *name = coroutine->name;
    cco_strand key = {.object = coroutine};
    cco_strand **known = tfind(&key, &journal->by_coroutine, by_object);
    if (known) return *known;
    cco_strand *strand = cco_journal_add_strand(journal, CCO_STRAND_COROUTINE);
    strand->object = coroutine;
    strand->site = site;
    if (name) strand->name = cco_checked(strdup(name));
    cco_checked(tsearch(strand, &journal->by_coroutine, by_object));
    return strand;
}

void cco_journal_observe(cco_journal *journal, cco_coroutine *coroutine, bool has_paused) {
    cco_step *step = &journal->current;
    if (cco_coroutine_is_finished(coroutine)) {
        /* Its address may next be another coroutine's. */
        tdelete(cco_journal_strand_of(journal, coroutine), &journal->by_coroutine, by_object);
        step->end = CCO_STEP_ENDED;
        return;
    }
    if (coroutine->departure == CCO_PARKED) {
        step->end = CCO_STEP_WAITS;
        step->waits_on = coroutine->waits_on;
    } else {
        step->end = has_paused ? CCO_STEP_PAUSED : CCO_STEP_COULD_GO_ON;
    }
    step->place.count = cco_fiber_backtrace(coroutine->ready.top, step->place.addresses, CCO_STEP_FRAMES);
    /* From a return address back into the call. */
    for (size_t i = 0; i < step->place.count; i++) step->place.addresses[i]--;
}

/* A strand that went on where it could have been interrupted has taken one step, as far as a reader cares. */
void cco_journal_conclude_step(cco_journal *journal) {
    cco_step *step = &journal->current;
    if (step->strand) step->strand->last_step = *step;
    if (journal->is_closed) return;
    cco_step *last = &journal->steps[(journal->step_count - 1) % CCO_KEPT_STEPS];
    if (journal->step_count > 0 && last->strand == step->strand && last->time == step->time &&
        (last->end == CCO_STEP_COULD_GO_ON || last->end == CCO_STEP_PAUSED)) {
        bool was_forced = last->is_forced;
        *last = *step;
        last->is_forced |= was_forced;
    } else {
        journal->steps[journal->step_count++ % CCO_KEPT_STEPS] = *step;
    }
}

static void keep(void *strand) { (void)strand; }

void cco_journal_clear(cco_journal *journal) {
    tdestroy(journal->by_coroutine, keep);
    for (size_t i = 0; i < journal->strand_count; i++) {
        free(journal->strands[i]->name);
        free(journal->strands[i]);
    }
    free(journal->strands);
}
