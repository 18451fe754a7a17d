#include "harness.h"

typedef struct {
    int length;
    cco_status ending;
    int64_t delay; /* before each value */
    int next;
    bool has_begun;
    bool has_ended;
} series;

static cco_status count_up(void *context) {
    series *self = context;
    cco_status status = CCO_OK;
    self->has_begun = true;
    for (; status == CCO_OK && self->next < self->length; self->next++) {
        if (self->delay) status = cco_delay(self->delay);
        if (status == CCO_OK) status = cco_yield(&self->next);
    }
    self->has_ended = true;
    return status == CCO_OK ? self->ending : status;
}

static cco_status pass_on(void *inner) {
    void *value;
    cco_status status;
    while ((status = cco_next(inner, &value)) == CCO_OK && (status = cco_yield(value)) == CCO_OK) continue;
    return status == CCO_CLOSED ? CCO_OK : status;
}

static cco_status step(void *generator) {
    void *value;
    return cco_next(generator, &value);
}

static int next_number(cco_generator *generator) {
    void *value = NULL;
    CHECK_OK(cco_next(generator, &value));
    return *(int *)value;
}

TEST(generator_gives_its_values_then_its_failure_once) {
    series numbers = {.length = 2, .ending = CCO_FAILED};
    cco_generator *generator = cco_sequence(count_up, &numbers);
    CHECK_EQUAL(next_number(generator), 0);
    CHECK_EQUAL(next_number(generator), 1);
    CHECK(!numbers.has_ended);
    CHECK_STATUS(step(generator), CCO_FAILED);
    CHECK_STATUS(step(generator), CCO_CLOSED);
    cco_generator_release(generator);
}

TEST(release_unwinds_a_generator_only_if_it_has_started) {
    for (int steps = 0; steps < 2; steps++) {
        series numbers = {.length = 9};
        cco_generator *generator = cco_sequence(count_up, &numbers);
        if (steps) next_number(generator);
        cco_generator_release(generator);
        CHECK_EQUAL(numbers.has_ended, steps);
        CHECK_EQUAL(numbers.next, steps);
    }
}

COROUTINE_TEST(nested_generators_wait_through_their_consumer) {
    series numbers = {.length = 3, .delay = 1000};
    cco_generator *inner = cco_sequence(count_up, &numbers);
    cco_generator *outer = cco_sequence(pass_on, inner);
    for (int i = 0; i < 3; i++) CHECK_EQUAL(next_number(outer), i);
    CHECK_STATUS(step(outer), CCO_CLOSED);
    cco_generator_release(outer);
    cco_generator_release(inner);
}

COROUTINE_TEST(consumers_deadline_reaches_a_waiting_generator) {
    series numbers = {.length = 1, .delay = FOREVER};
    cco_generator *generator = cco_sequence(count_up, &numbers);
    /* On a busy machine the deadline can pass before the step, which then starts nothing. */
    while (!numbers.has_begun) CHECK_STATUS(cco_timeout(CCO_MILLISECOND, step, generator), CCO_TIMED_OUT);
    CHECK(numbers.has_ended);
    cco_generator_release(generator);
}

static cco_status step_itself(void *place) {
    CHECK_STATUS(step(*(cco_generator **)place), CCO_MISUSE);
    return cco_yield(NULL);
}

TEST(stray_yield_and_reentrant_next_are_misuse) {
    CHECK_STATUS(cco_yield(NULL), CCO_MISUSE);
    cco_generator *generator;
    generator = cco_sequence(step_itself, (void *)&generator);
    void *value = generator;
    CHECK_OK(cco_next(generator, &value));
    CHECK(!value);
    cco_generator_release(generator);
}

static cco_status yield_beside_a_child(void *counter) {
    cco_release(cco_launch(NULL, count_when_cancelled, counter));
    CHECK_OK(cco_pause());
    return cco_yield(NULL);
}

static cco_status yield_inside_a_run(void *counter) { return cco_run(yield_beside_a_child, counter); }

COROUTINE_TEST(generator_released_inside_a_run_leaves_the_children_to_end) {
    atomic_int cancelled = 0;
    cco_generator *generator = cco_sequence(yield_inside_a_run, &cancelled);
    CHECK_OK(step(generator));
    cco_generator_release(generator);
    while (!cancelled) CHECK_OK(cco_pause());
}
