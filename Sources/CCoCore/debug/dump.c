/* The dump. It sorts a survey into a tree of groups, and writes that as text. Coroutines are in one group if they are
 * alike, and their parents are in one. */
#include "debug/backtrace.h"
#include "debug/common.h"
#include "debug/survey.h"
#include "fiber/frames.h"

#include <search.h>

/* What makes two alike: all of this. */
typedef struct {
    const char *name; /* NULL also where a launch site gives too many names to list */
    cco_site site;
    const char *waits_on;
    cco_activity activity;
    bool is_generator;
    bool is_actor;
    bool is_cancelled;
    cco_frames frames;
} traits;

typedef struct alike_group alike_group;
struct alike_group {
    alike_group *parent;
    traits traits;
    size_t count;
    const char *first_name;
    const char *last_name;
    int64_t shortest_wait;
    int64_t longest_wait;
    int depth;
    STAILQ_HEAD(, alike_group) children; /* in the order in which they were first seen */
    STAILQ_ENTRY(alike_group) sibling;
};

typedef struct {
    alike_group *root; /* it stands for no coroutine */
    void *index;       /* a tsearch tree of the groups */
} group_tree;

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
    alike_group *place;       /* where its children go: under its own group, or its parent's if it is left out */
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

static unsigned flags_of(const traits *shared) {
    return shared->activity << 3 | shared->is_generator << 2 | shared->is_actor << 1 | shared->is_cancelled;
}

static int compare_traits(const traits *a, const traits *b) {
    int order = by_site(&a->site, &b->site);
    if (!order) order = CCO_COMPARE(flags_of(a), flags_of(b));
    if (!order) order = compare_texts(a->name, b->name);
    if (!order) order = compare_texts(a->waits_on, b->waits_on);
    return order ? order : by_frames(&a->frames, &b->frames);
}

static int by_parent_and_traits(const void *left, const void *right) {
    const alike_group *a = left;
    const alike_group *b = right;
    if (a->parent != b->parent) return CCO_COMPARE((uintptr_t)a->parent, (uintptr_t)b->parent);
    return compare_traits(&a->traits, &b->traits);
}

static names_at_site *names_at(void **sites, cco_site site) {
    return cco_intern(sites, &(names_at_site){.site = site}, sizeof(names_at_site), by_site);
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
static alike_group *group_for(group_tree *groups, const alike_group *wanted) {
    for (alike_group *above = wanted->parent; above != groups->root; above = above->parent) {
        if (compare_traits(&above->traits, &wanted->traits) == 0) return above;
    }
    alike_group *group = cco_intern(&groups->index, wanted, sizeof *wanted, by_parent_and_traits);
    if (group->count > 0) return group;
    group->depth = group->parent->depth + 1;
    STAILQ_INIT(&group->children);
    STAILQ_INSERT_TAIL(&group->parent->children, group, sibling);
    return group;
}

static void add_to(alike_group *group, const cco_sighting *sighting) {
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
        glimpses[i].frames = cco_intern(backtraces, &frames, sizeof frames, by_frames); /* most are alike */
    }
    return glimpses;
}

/* With `only`, it takes that scheduler's coroutines alone, and no backtraces. The names belong to the survey. */
static group_tree make_groups(const cco_survey *survey, cco_scheduler *only) {
    void *sites = NULL;
    void *backtraces = NULL;
    glimpse *glimpses = look_at_all(survey, only, &sites, &backtraces);
    group_tree groups = {.root = cco_checked(calloc(1, sizeof(alike_group)))};
    STAILQ_INIT(&groups.root->children);
    for (size_t i = 0; i < survey->count; i++) {
        const cco_survey_entry *entry = &survey->entries[i];
        glimpses[i].place = entry->parent == CCO_NO_PARENT ? groups.root : glimpses[entry->parent].place;
        if (!glimpses[i].frames) continue;
        const cco_sighting *seen = &glimpses[i].seen;
        alike_group wanted = {.parent = glimpses[i].place,
                              .traits = {.name = names_at(&sites, seen->site)->count > MOST_NAMES ? NULL : seen->name,
                                         .site = seen->site,
                                         .waits_on = seen->waits_on,
                                         .activity = seen->activity,
                                         .is_generator = entry->generator != NULL,
                                         .is_actor = seen->is_actor,
                                         .is_cancelled = seen->is_cancelled,
                                         .frames = *glimpses[i].frames}};
        cco_frames_trim(&wanted.traits.frames);
        glimpses[i].place = group_for(&groups, &wanted);
        add_to(glimpses[i].place, seen);
    }
    free(glimpses);
    tdestroy(backtraces, free);
    tdestroy(sites, free);
    return groups;
}

static void free_groups(group_tree *groups) {
    tdestroy(groups->index, free);
    free(groups->root);
}

enum { DEEPEST_INDENT = 20 };

/* Such as 10,000. */
static void write_count(size_t count, FILE *out) {
    if (count >= 1000) write_count(count / 1000, out);
    fprintf(out, count >= 1000 ? ",%03zu" : "%zu", count % 1000);
}

static void write_names(const alike_group *group, FILE *out) {
    const char *first = group->first_name;
    const char *last = group->last_name;
    if (first) fprintf(out, "\"%s\" ", first);
    if (last && (!first || strcmp(first, last) != 0)) fprintf(out, "... \"%s\" ", last);
}

static void write_waits(const alike_group *group, FILE *out) {
    cco_short_text shortest = cco_duration_in_words(group->shortest_wait);
    cco_short_text longest = cco_duration_in_words(group->longest_wait);
    fprintf(out, " for %s", shortest.text);
    if (strcmp(shortest.text, longest.text) != 0) fprintf(out, " to %s", longest.text);
}

static void write_heading(const alike_group *group, bool with_times, FILE *out) {
    static const char *const activities[] = {[CCO_NOT_STARTED] = "not started",
                                             [CCO_READY] = "ready to run",
                                             [CCO_RUNNING] = "running",
                                             [CCO_WAITING] = "parked, waiting on "};
    const traits *shared = &group->traits;
    if (group->count > 1) {
        write_count(group->count, out);
        fputs(" × ", out);
    }
    if (shared->is_generator) {
        fputs("in the generator made at ", out);
        cco_site_write(shared->site, out);
        return;
    }
    fputs(shared->is_actor ? "actor " : "coroutine ", out);
    write_names(group, out);
    fputs("launched at ", out);
    cco_site_write(shared->site, out);
    fprintf(out, ": %s%s", activities[shared->activity], shared->waits_on ? shared->waits_on : "");
    if (shared->waits_on && with_times) write_waits(group, out);
    if (shared->is_cancelled) fputs(", cancelled", out);
}

/* Parents before their children. */
static const alike_group *group_after(const alike_group *group) {
    if (!STAILQ_EMPTY(&group->children)) return STAILQ_FIRST(&group->children);
    while (group && !STAILQ_NEXT(group, sibling)) group = group->parent;
    return group ? STAILQ_NEXT(group, sibling) : NULL;
}

char *cco_describe(cco_scheduler *only) {
    if (!only) cco_symbols_lock(); /* first, so that the survey does not grow stale while it waits */
    cco_survey survey = cco_survey_take();
    group_tree groups = make_groups(&survey, only);

    cco_text text;
    FILE *out = cco_text_begin(&text);
    for (const alike_group *group = groups.root; (group = group_after(group));) {
        int indent = 2 * (group->depth < DEEPEST_INDENT ? group->depth - 1 : DEEPEST_INDENT);
        fprintf(out, "%*s", indent, "");
        write_heading(group, !only, out);
        fputc('\n', out);
        cco_frames_write(&group->traits.frames, indent + 4, out);
    }
    if (!only) cco_cycles_write(&survey, out);
    if (!only && survey.count > 0 && !cco_libdw_load()) {
        fputs("For the names of all functions, with files and lines, install libdw (Debian's libdw1).\n", out);
    }

    if (!only) cco_symbols_unlock();
    free_groups(&groups);
    cco_survey_free(&survey);
    return cco_text_end(&text);
}

char *cco_dump(void) { return cco_describe(NULL); }
