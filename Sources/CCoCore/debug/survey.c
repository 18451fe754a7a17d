#include "debug/survey.h"
#include "base/clock.h"
#include "debug/common.h"
#include "sync/generator.h"

#include <search.h>

enum { SPARE_ENTRIES = 256 }; /* for generators, and for what is launched after the count */

static cco_coroutine *nearest_above(cco_region *region) {
    do {
        region = region->parent; /* the walk has locked the whole path */
    } while (region && region->kind != CCO_REGION_COROUTINE);
    return region ? CCO_CONTAINER(region, cco_coroutine, region) : NULL;
}

/* It runs under spin locks, so it must not allocate. Once the room is used up it only counts. */
static bool note(cco_region *region, void *context) {
    cco_survey *survey = context;
    bool is_waiting_generator = region->kind == CCO_REGION_GENERATOR && region->parent != &cco_root_region;
    if (region->kind != CCO_REGION_COROUTINE && !is_waiting_generator) return true;
    if (survey->count++ >= survey->capacity) return true;
    cco_survey_entry *entry = &survey->entries[survey->count - 1];
    entry->ancestor = nearest_above(region);
    if (is_waiting_generator) {
        entry->generator = cco_generator_fiber(region);
        entry->site = entry->generator->site;
    } else {
        entry->coroutine = CCO_CONTAINER(region, cco_coroutine, region);
        cco_coroutine_retain(entry->coroutine);
    }
    return true;
}

static void free_entries(cco_survey *survey) {
    for (size_t i = 0; i < survey->count && i < survey->capacity; i++) {
        if (survey->entries[i].coroutine) cco_release(survey->entries[i].coroutine);
    }
    free(survey->entries);
}

/* The walk lists a coroutine before all below it, so an entry's parent is the entry before it or above that one. */
static void find_parents(cco_survey *survey) {
    for (size_t i = 0; i < survey->count; i++) {
        cco_survey_entry *entry = &survey->entries[i];
        size_t parent = entry->ancestor ? i - 1 : CCO_NO_PARENT;
        while (parent != CCO_NO_PARENT && survey->entries[parent].coroutine != entry->ancestor) {
            parent = survey->entries[parent].parent;
        }
        entry->parent = parent;
    }
}

static int by_address(const void *left, const void *right) { return CCO_COMPARE((uintptr_t)left, (uintptr_t)right); }

static void keep(void *coroutine) { (void)coroutine; }

/* It reads what each thread writes without a lock. The results are only compared, never followed. Both are needed: a
 * generator's fiber is not its coroutine's own, and a fiber has no coroutine while it runs a callback or async code. */
__attribute__((no_sanitize("address", "thread"))) CCO_NOINLINE static void note_running(cco_survey *survey,
                                                                                        cco_thread *thread) {
    cco_fiber *fiber = *(cco_fiber *volatile *)&thread->fiber;
    if (!fiber) return;
    cco_coroutine *coroutine = *(cco_coroutine *volatile *)&fiber->coroutine;
    cco_checked(tsearch(coroutine ? (void *)coroutine : fiber, &survey->running, by_address));
}

cco_survey cco_survey_take(void) {
    cco_stacks_keep_mapped(1);
    long counted = cco_census(CCO_COUNT_COROUTINES);
    cco_survey survey;
    for (size_t expected = counted > 0 ? (size_t)counted : 0;; expected = survey.count) {
        survey = (cco_survey){.capacity = expected + expected / 4 + SPARE_ENTRIES};
        /* Not calloc, which would leave the page faults for the walk. */
        survey.entries = cco_allocate_zeroed(survey.capacity * sizeof(cco_survey_entry), _Alignof(cco_survey_entry));
        cco_region_walk(&cco_root_region, note, &survey);
        if (survey.count <= survey.capacity) break;
        free_entries(&survey);
    }
    survey.time = cco_coarse_clock();
    for (cco_thread *thread = cco_thread_records(); thread; thread = thread->next) note_running(&survey, thread);
    find_parents(&survey);
    return survey;
}

void cco_survey_free(cco_survey *survey) {
    cco_stacks_keep_mapped(-1);
    tdestroy(survey->running, keep);
    free_entries(survey);
}

/* It reads what the coroutine writes without a lock, so the answer is true of some recent moment. */
__attribute__((no_sanitize("thread"))) bool cco_survey_look(const cco_survey *survey, size_t index,
                                                            cco_sighting *sighting) {
    cco_coroutine *coroutine = survey->entries[index].coroutine;
    *sighting = (cco_sighting){.name = coroutine->name,
                               .site = cco_coroutine_site(coroutine),
                               .is_actor = coroutine->mailbox != NULL,
                               .is_cancelled = cco_coroutine_is_cancelled(coroutine)};
    const char *waits_on = *(const char *volatile *)&coroutine->waits_on;
    cco_fiber *fiber = *(cco_fiber *volatile *)&coroutine->fiber;
    if (tfind(coroutine, &survey->running, by_address) || tfind(fiber, &survey->running, by_address)) {
        sighting->activity = CCO_RUNNING;
    } else if (waits_on && cco_waiter_is_armed(&coroutine->ready.waiter)) {
        int64_t since = *(volatile int64_t *)&coroutine->waiting_since;
        sighting->activity = CCO_WAITING;
        sighting->waits_on = waits_on;
        sighting->waited = since > 0 && since < survey->time ? survey->time - since : 0;
    } else {
        sighting->activity = fiber ? CCO_READY : CCO_NOT_STARTED;
    }
    return !cco_coroutine_is_finished(coroutine);
}

void cco_snapshot(void (*each)(const cco_sighting *sighting, void *context), void *context) {
    cco_survey survey = cco_survey_take();
    /* The id that each entry's children give as their parent's. One that has just ended passes on its own parent's. */
    uint64_t *ids = cco_checked(calloc(survey.capacity, sizeof *ids));
    for (size_t i = 0; i < survey.count; i++) {
        const cco_survey_entry *entry = &survey.entries[i];
        if (entry->parent != CCO_NO_PARENT) ids[i] = ids[entry->parent];
        cco_sighting sighting;
        if (!entry->coroutine || !cco_survey_look(&survey, i, &sighting)) continue;
        sighting.parent = ids[i];
        sighting.id = ids[i] = cco_coroutine_id(entry->coroutine);
        each(&sighting, context);
    }
    free(ids);
    cco_survey_free(&survey);
}
