#include "debug/groups.h"
#include "debug/common.h"
#include "fiber/frames.h"

#include <search.h>

/* A launch site with more names than this numbers its coroutines, and a group for each name would be no summary. */
enum { MOST_NAMES = 32 };

typedef struct {
    cco_site site;
    size_t count; /* up to MOST_NAMES + 1 */
    const char *names[MOST_NAMES + 1];
} names_at_site;

/* What was seen of one entry of the survey. */
typedef struct {
    cco_sighting seen;
    const cco_frames *frames; /* NULL if it is left out */
    cco_alike *place;         /* where its children go: under its own group, or its parent's if it is left out */
} glimpse;

static int compare_texts(const char *a, const char *b) {
    if (a == b) return 0;
    return a && b ? strcmp(a, b) : CCO_COMPARE(a != NULL, b != NULL);
}

static int by_site(const void *left, const void *right) {
    const cco_site *a = left;
    const cco_site *b = right;
    return a->line != b->line ? CCO_COMPARE(a->line, b->line) : compare_texts(a->file, b->file);
}

static int by_frames(const void *left, const void *right) {
    const cco_frames *a = left;
    const cco_frames *b = right;
    if (a->count != b->count) return CCO_COMPARE(a->count, b->count);
    return memcmp(a->addresses, b->addresses, a->count * sizeof *a->addresses);
}

static unsigned flags_of(const cco_likeness *likeness) {
    return likeness->activity << 3 | likeness->is_generator << 2 | likeness->is_actor << 1 | likeness->is_cancelled;
}

static int compare_likenesses(const cco_likeness *a, const cco_likeness *b) {
    int order = by_site(&a->site, &b->site);
    if (!order) order = CCO_COMPARE(flags_of(a), flags_of(b));
    if (!order) order = compare_texts(a->name, b->name);
    if (!order) order = compare_texts(a->waits_on, b->waits_on);
    return order ? order : by_frames(&a->frames, &b->frames);
}

static int by_parent_and_likeness(const void *left, const void *right) {
    const cco_alike *a = left;
    const cco_alike *b = right;
    if (a->parent != b->parent) return CCO_COMPARE((uintptr_t)a->parent, (uintptr_t)b->parent);
    return compare_likenesses(&a->likeness, &b->likeness);
}

static names_at_site *names_at(void **sites, cco_site site) {
    names_at_site **known = tfind(&site, sites, by_site);
    if (known) return *known;
    names_at_site *fresh = cco_checked(calloc(1, sizeof *fresh));
    fresh->site = site;
    cco_checked(tsearch(fresh, sites, by_site));
    return fresh;
}

static void count_name(void **sites, cco_coroutine *coroutine) {
    names_at_site *seen = names_at(sites, cco_coroutine_site(coroutine));
    if (seen->count > MOST_NAMES) return;
    for (size_t i = 0; i < seen->count; i++) {
        if (compare_texts(seen->names[i], coroutine->name) == 0) return;
    }
    seen->names[seen->count++] = coroutine->name;
}

static void read_frames(const cco_fiber *fiber, cco_frames *frames) {
    frames->count = cco_fiber_backtrace(fiber, frames->addresses, CCO_MOST_FRAMES);
}

/* The frames are believed only if it still waits once they have been read. */
__attribute__((no_sanitize("thread"))) static void read_waiting_frames(cco_coroutine *coroutine, cco_frames *frames) {
    atomic_thread_fence(memory_order_acquire); /* pairs with the arming, which came after the fiber was made */
    read_frames(coroutine->fiber, frames);
    if (!cco_waiter_is_armed(&coroutine->ready.waiter)) frames->count = 0;
}

/* One that is like an ancestor joins that one's group, so that recursion of any depth takes a few lines. */
static cco_alike *group_for(cco_groups *groups, const cco_alike *wanted) {
    for (cco_alike *above = wanted->parent; above != groups->root; above = above->parent) {
        if (compare_likenesses(&above->likeness, &wanted->likeness) == 0) return above;
    }
    cco_alike **known = tfind(wanted, &groups->index, by_parent_and_likeness);
    if (known) return *known;
    cco_alike *fresh = cco_checked(malloc(sizeof *fresh));
    *fresh = *wanted;
    fresh->depth = fresh->parent->depth + 1;
    STAILQ_INIT(&fresh->children);
    STAILQ_INSERT_TAIL(&fresh->parent->children, fresh, sibling);
    cco_checked(tsearch(fresh, &groups->index, by_parent_and_likeness));
    return fresh;
}

static void add_to(cco_alike *group, const cco_sighting *sighting) {
    if (group->count++ == 0) {
        group->first_name = sighting->name;
        group->shortest_wait = sighting->waited;
    }
    group->last_name = sighting->name;
    if (sighting->waited < group->shortest_wait) group->shortest_wait = sighting->waited;
    if (sighting->waited > group->longest_wait) group->longest_wait = sighting->waited;
}

static bool is_wanted(cco_coroutine *coroutine, cco_scheduler *only) {
    return coroutine && (!only || CCO_LOAD(coroutine->home, relaxed) == only);
}

/* One copy of each backtrace serves all that have it. */
static const cco_frames *share(void **backtraces, const cco_frames *frames) {
    cco_frames **known = tfind(frames, backtraces, by_frames);
    if (known) return *known;
    cco_frames *fresh = cco_checked(malloc(sizeof *fresh));
    *fresh = *frames;
    cco_checked(tsearch(fresh, backtraces, by_frames));
    return fresh;
}

/* All are looked at before any function's name is, which may take long. So the dump shows nearly one moment. */
static glimpse *look_at_all(const cco_survey *survey, cco_scheduler *only, void **sites, void **backtraces) {
    glimpse *glimpses = cco_checked(calloc(survey->capacity, sizeof *glimpses));
    for (size_t i = 0; i < survey->count; i++) {
        const cco_survey_entry *entry = &survey->entries[i];
        cco_frames frames = {0};
        if (entry->generator && !only) {
            glimpses[i].seen.site = entry->site;
            read_frames(entry->generator, &frames);
        } else if (is_wanted(entry->coroutine, only) && cco_survey_look(survey, i, &glimpses[i].seen)) {
            count_name(sites, entry->coroutine);
            if (glimpses[i].seen.waits_on && !only) read_waiting_frames(entry->coroutine, &frames);
        } else {
            continue;
        }
        glimpses[i].frames = share(backtraces, &frames);
    }
    return glimpses;
}

cco_groups cco_groups_make(const cco_survey *survey, cco_scheduler *only) {
    void *sites = NULL;
    void *backtraces = NULL;
    glimpse *glimpses = look_at_all(survey, only, &sites, &backtraces);
    cco_groups groups = {.root = cco_checked(calloc(1, sizeof(cco_alike)))};
    STAILQ_INIT(&groups.root->children);
    for (size_t i = 0; i < survey->count; i++) {
        const cco_survey_entry *entry = &survey->entries[i];
        glimpses[i].place = entry->parent == CCO_NO_PARENT ? groups.root : glimpses[entry->parent].place;
        if (!glimpses[i].frames) continue;
        const cco_sighting *seen = &glimpses[i].seen;
        cco_alike wanted = {.parent = glimpses[i].place,
                            .likeness = {.name = names_at(&sites, seen->site)->count > MOST_NAMES ? NULL : seen->name,
                                         .site = seen->site,
                                         .waits_on = seen->waits_on,
                                         .activity = seen->activity,
                                         .is_generator = entry->generator != NULL,
                                         .is_actor = seen->is_actor,
                                         .is_cancelled = seen->is_cancelled,
                                         .frames = *glimpses[i].frames}};
        cco_frames_trim(&wanted.likeness.frames);
        glimpses[i].place = group_for(&groups, &wanted);
        add_to(glimpses[i].place, seen);
    }
    free(glimpses);
    tdestroy(backtraces, free);
    tdestroy(sites, free);
    return groups;
}

void cco_groups_free(cco_groups *groups) {
    tdestroy(groups->index, free);
    free(groups->root);
}
