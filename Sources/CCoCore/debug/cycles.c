/* Cycles of waits. One that was certain to last has thrown instead, so these are likely deadlocks: a deadline, a
 * cancellation or an outsider may yet end them.
 *
 * A coroutine waits for at most one other: by a join, an ask or a lock. So the waits form chains, and following each
 * chain until it meets a coroutine that has been seen before finds every cycle in linear time. */
#include "base/clock.h"
#include "debug/common.h"
#include "debug/survey.h"
#include "task/dependency.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>

enum { REST_PER_SEARCH = 50 }; /* a search goes through every coroutine, so the watch rests this many times as long */
#define SHORTEST_REST (250 * CCO_MILLISECOND)
#define REPORT "a likely deadlock, for %s: %s\n"

typedef void (*cycle_action)(const char *sentence, int64_t age, void *context);

typedef struct edge {
    cco_coroutine *waiter;
    cco_coroutine *blocker; /* only compared */
    const char *verb;
    int64_t waited;
    const struct edge *chain; /* the start of the chain on which it was seen */
} edge;

static int by_waiter(const void *left, const void *right) {
    return CCO_COMPARE((uintptr_t)((const edge *)left)->waiter, (uintptr_t)((const edge *)right)->waiter);
}

static edge *after(const edge *one, edge *edges, size_t count) {
    return bsearch(&(edge){.waiter = one->blocker}, edges, count, sizeof *edges, by_waiter);
}

/* The cycle is as old as its newest wait. It is told from that member, whose wait closed it. */
static void describe(edge *member, edge *edges, size_t count, cycle_action each, void *context) {
    edge *newest = member;
    size_t length = 1;
    for (edge *other = member; (other = after(other, edges, count)) != member; length++) {
        if (other->waited < newest->waited) newest = other;
    }
    cco_text text;
    FILE *out = cco_text_begin(&text);
    member = newest;
    for (size_t i = 0; i < length; i++, member = after(member, edges, count)) {
        cco_cycle_write_member(member->waiter, member->verb, i, length, out);
    }
    each(cco_text_end(&text), newest->waited, context);
    free(text.text);
}

static void find_cycles(const cco_survey *survey, cycle_action each, void *context) {
    edge *edges = cco_checked(calloc(survey->capacity, sizeof *edges));
    size_t count = 0;
    for (size_t i = 0; i < survey->count; i++) {
        edge found = {.waiter = survey->entries[i].coroutine};
        cco_sighting seen;
        if (!found.waiter || !(found.blocker = cco_dependency_blocker(found.waiter, &found.verb))) continue;
        cco_release(found.blocker);
        /* One that began its wait after the survey might pair with a wait that has ended since it was read. */
        if (!cco_survey_look(survey, i, &seen) || seen.waited == 0) continue;
        found.waited = seen.waited;
        edges[count++] = found;
    }
    qsort(edges, count, sizeof *edges, by_waiter);
    for (size_t i = 0; i < count; i++) {
        edge *next = &edges[i];
        for (; next && !next->chain; next = after(next, edges, count)) next->chain = &edges[i];
        if (next && next->chain == &edges[i]) describe(next, edges, count, each, context);
    }
    free(edges);
}

static void write_cycle(const char *sentence, int64_t age, void *out) {
    fprintf(out, "There is " REPORT, cco_duration_in_words(age).text, sentence);
}

void cco_cycles_write(const cco_survey *survey, FILE *out) { find_cycles(survey, write_cycle, out); }

/* The trees are tsearch's. A cycle is known in them by when it closed, and by its sentence. */
typedef struct {
    int64_t time;
    void *found_last_time;
    void *found;
} search;

static int64_t limit;
static pthread_mutex_t search_lock = PTHREAD_MUTEX_INITIALIZER;

static int by_text(const void *left, const void *right) { return strcmp(left, right); }

static void report_if_new(const char *sentence, int64_t age, void *context) {
    search *state = context;
    char *key;
    if (age < limit || asprintf(&key, "%" PRId64 " %s", state->time - age, sentence) < 0) return;
    if (*(char **)cco_checked(tsearch(key, &state->found, by_text)) != key) {
        free(key);
    } else if (!tfind(key, &state->found_last_time, by_text)) {
        cco_say("there is " REPORT, cco_duration_in_words(age).text, sentence);
    }
}

/* A fork waits for a search to end, or the child would inherit the engine's locks held. */
static void lock_search(void) { pthread_mutex_lock(&search_lock); }

static void unlock_search(void) { pthread_mutex_unlock(&search_lock); }

static void *watch(void *unused) {
    search state = {0};
    for (int64_t time_taken = 0;;) {
        struct timespec rest = cco_timespec(SHORTEST_REST + REST_PER_SEARCH * time_taken);
        nanosleep(&rest, NULL);
        int64_t start = cco_read_clock(CLOCK_THREAD_CPUTIME_ID);
        lock_search();
        cco_survey survey = cco_survey_take();
        state = (search){.time = survey.time, .found_last_time = state.found};
        find_cycles(&survey, report_if_new, &state);
        cco_survey_free(&survey);
        unlock_search();
        tdestroy(state.found_last_time, free);
        time_taken = cco_read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    return unused;
}

cco_status cco_cycles_watch(int64_t nanoseconds) {
    limit = nanoseconds;
    pthread_atfork(lock_search, unlock_search, unlock_search);
    return cco_spawn_quiet_thread("cokit-cycles", watch);
}
