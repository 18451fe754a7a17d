/* The dump: the tree of groups, as text. */
#include "debug/dump.h"
#include "debug/common.h"
#include "debug/cycles.h"
#include "debug/groups.h"
#include "task/label.h"

enum { DEEPEST_INDENT = 20 };

/* Such as 10,000. */
static void write_count(size_t count, FILE *out) {
    if (count >= 1000) write_count(count / 1000, out);
    fprintf(out, count >= 1000 ? ",%03zu" : "%zu", count % 1000);
}

static void write_names(const cco_alike *group, FILE *out) {
    const char *first = group->first_name;
    const char *last = group->last_name;
    if (first) fprintf(out, "\"%s\" ", first);
    if (last && (!first || strcmp(first, last) != 0)) fprintf(out, "... \"%s\" ", last);
}

static void write_waits(const cco_alike *group, FILE *out) {
    cco_short_text shortest = cco_duration_in_words(group->shortest_wait);
    cco_short_text longest = cco_duration_in_words(group->longest_wait);
    fprintf(out, " for %s", shortest.text);
    if (strcmp(shortest.text, longest.text) != 0) fprintf(out, " to %s", longest.text);
}

static void write_heading(const cco_alike *group, bool with_times, FILE *out) {
    static const char *const activities[] = {[CCO_NOT_STARTED] = "not started",
                                             [CCO_READY] = "ready to run",
                                             [CCO_RUNNING] = "running",
                                             [CCO_WAITING] = "parked, waiting on "};
    const cco_likeness *likeness = &group->likeness;
    if (group->count > 1) {
        write_count(group->count, out);
        fputs(" × ", out);
    }
    if (likeness->is_generator) {
        fputs("in the generator made at ", out);
        cco_site_write(likeness->site, out);
        return;
    }
    fputs(likeness->is_actor ? "actor " : "coroutine ", out);
    write_names(group, out);
    fputs("launched at ", out);
    cco_site_write(likeness->site, out);
    fprintf(out, ": %s%s", activities[likeness->activity], likeness->waits_on ? likeness->waits_on : "");
    if (likeness->waits_on && with_times) write_waits(group, out);
    if (likeness->is_cancelled) fputs(", cancelled", out);
}

/* Parents before their children. */
static const cco_alike *group_after(const cco_alike *group) {
    if (!STAILQ_EMPTY(&group->children)) return STAILQ_FIRST(&group->children);
    while (group && !STAILQ_NEXT(group, sibling)) group = group->parent;
    return group ? STAILQ_NEXT(group, sibling) : NULL;
}

char *cco_describe(cco_scheduler *only) {
    if (!only) cco_symbols_lock(); /* first, so that the survey does not grow stale while it waits */
    cco_survey survey = cco_survey_take();
    cco_groups groups = cco_groups_make(&survey, only);

    cco_text text;
    FILE *out = cco_text_begin(&text);
    for (const cco_alike *group = groups.root; (group = group_after(group));) {
        int indent = 2 * (group->depth < DEEPEST_INDENT ? group->depth - 1 : DEEPEST_INDENT);
        fprintf(out, "%*s", indent, "");
        write_heading(group, !only, out);
        fputc('\n', out);
        cco_frames_write(&group->likeness.frames, indent + 4, out);
    }
    if (!only) cco_cycles_write(&survey, out);
    if (!only && survey.count > 0 && !cco_libdw_load()) {
        fputs("For the names of all functions, with files and lines, install libdw (Debian's libdw1).\n", out);
    }

    if (!only) cco_symbols_unlock();
    cco_groups_free(&groups);
    cco_survey_free(&survey);
    return cco_text_end(&text);
}

char *cco_dump(void) { return cco_describe(NULL); }
