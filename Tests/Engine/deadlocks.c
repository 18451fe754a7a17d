#include "harness.h"

#include <stdio.h>

typedef struct party {
    struct party *next;
    cco_coroutine *coroutine;
    cco_promise *all_launched;
    bool has_deadline;
    cco_status status;
    char *reason;
} party;

static cco_status join_next(void *argument) { return cco_join(((party *)argument)->next->coroutine); }

static cco_status take_part(void *argument) {
    party *self = argument;
    CHECK_OK(cco_await(self->all_launched, NULL));
    if (!self->next) return cco_pause();
    self->status = self->has_deadline ? cco_timeout(5 * CCO_MILLISECOND, join_next, self) : join_next(self);
    const char *reason = cco_take_reason();
    if (reason && (self->status == CCO_DEADLOCK || self->status == CCO_MISUSE)) self->reason = strdup(reason);
    return CCO_OK;
}

static party *ring_of(size_t count) {
    party *parties = calloc(count, sizeof *parties);
    for (size_t i = 0; i < count; i++) parties[i].next = &parties[(i + 1) % count];
    return parties;
}

/* Returns how many were refused. With no `pool` they have names, and join in order. */
static size_t run_parties(party *parties, size_t count, cco_scheduler *pool) {
    cco_promise *all_launched = cco_promise_create();
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "member %zu", i);
        parties[i].all_launched = all_launched;
        parties[i].coroutine =
            pool ? launch_on(pool, take_part, &parties[i]) : cco_launch(name, take_part, &parties[i]);
    }
    cco_promise_fulfill(all_launched, NULL);
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        CHECK_OK(cco_join(parties[i].coroutine));
        refused += parties[i].status == CCO_DEADLOCK;
    }
    for (size_t i = 0; i < count; i++) cco_release(parties[i].coroutine);
    cco_promise_release(all_launched);
    return refused;
}

static void free_parties(party *parties, size_t count) {
    for (size_t i = 0; i < count; i++) free(parties[i].reason);
    free(parties);
}

COROUTINE_TEST(joining_oneself_names_the_coroutine) {
    party *parties = ring_of(1);
    run_parties(parties, 1, NULL);
    CHECK_STATUS(parties[0].status, CCO_MISUSE);
    CHECK_CONTAINS(parties[0].reason, "coroutine \"member 0\" launched at cco_launch joins itself");
    free_parties(parties, 1);
}

COROUTINE_TEST(join_that_closes_a_cycle_is_refused_and_names_the_members) {
    party *parties = ring_of(3);
    CHECK_EQUAL(run_parties(parties, 3, NULL), 1);
    CHECK_CONTAINS(parties[2].reason, "coroutine \"member 2\" launched at cco_launch joins coroutine \"member 0\" "
                                      "launched at cco_launch, which joins coroutine \"member 1\" launched at "
                                      "cco_launch, which joins the first");
    free_parties(parties, 3);
}

COROUTINE_TEST(long_cycle_has_a_short_message) {
    party *parties = ring_of(1000);
    CHECK_EQUAL(run_parties(parties, 1000, NULL), 1);
    CHECK_CONTAINS(parties[999].reason, "983 more");
    free_parties(parties, 1000);
}

/* The last two wait for the cycle from outside, and a search must not go round for ever. */
COROUTINE_TEST(cycle_that_a_members_deadline_will_break_is_no_error) {
    for (int timed = 0; timed < 3; timed++) {
        party *parties = ring_of(5);
        parties[2].next = parties[4].next = &parties[0];
        parties[timed].has_deadline = true;
        CHECK_EQUAL(run_parties(parties, 5, NULL), 0);
        CHECK_STATUS(parties[timed].status, CCO_TIMED_OUT);
        free_parties(parties, 5);
    }
}

static cco_status close_a_cycle_of_two(void *unused) {
    (void)unused;
    party *parties = ring_of(2);
    CHECK_EQUAL(run_parties(parties, 2, NULL), 1);
    free_parties(parties, 2);
    return CCO_OK;
}

COROUTINE_TEST(deadline_around_a_whole_cycle_does_not_hide_it) {
    CHECK_OK(cco_timeout(1000 * CCO_SECOND, close_a_cycle_of_two, NULL));
}

COROUTINE_TEST(cycle_closed_from_several_threads_has_exactly_one_refusal) {
    cco_scheduler *pool = cco_pool_create(3);
    for (size_t round = 0; round < 600; round++) {
        size_t count = 2 + round % 3;
        party *parties = ring_of(count);
        bool is_chain = round % 4 == 0;
        if (is_chain) parties[count - 1].next = NULL;
        CHECK_EQUAL(run_parties(parties, count, pool), !is_chain);
        free_parties(parties, count);
    }
    cco_pool_release(pool);
}
