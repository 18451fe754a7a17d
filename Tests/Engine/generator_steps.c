/* A generator's step: that its two implementations agree, and that a cancel never enters the stack beside it. */
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

enum { SCRIPTS = 400, MOVES = 40, MOST_EVENTS = 8 * MOVES };

typedef enum { IN_C, BY_JUMP, EITHER } way;

/* One seeded run. The script and the choice of ways draw on separate seeds, so every choice sees the same script. */
typedef struct {
    unsigned script;
    unsigned choices;
    way steps;
    way yields;
    cco_generator *generator;
    uintptr_t events[MOST_EVENTS];
    size_t count;
} trial;

static void note(trial *run, uintptr_t event) {
    CHECK(run->count < MOST_EVENTS);
    run->events[run->count++] = event;
}

static bool jumps(trial *run, way how) { return how == EITHER ? rand_r(&run->choices) % 2 : how == BY_JUMP; }

static cco_status yield_number(void *context) {
    trial *run = context;
    uintptr_t number = 1000 + run->count;
    /* Now and then with another generator's serial, which must be refused. */
    uint64_t serial = cco_generator_serial(run->generator) + (rand_r(&run->script) % 16 == 0);
    return jumps(run, run->yields) ? cco_generator_jump_out(serial, &number) : cco_generator_yield(serial, &number);
}

static cco_status take_step(void *context) {
    trial *run = context;
    cco_generator *generator = run->generator;
    uintptr_t step = jumps(run, run->steps) ? cco_generator_jump_in(generator) : cco_generator_step(generator);
    note(run, step >= CCO_FIRST_ADDRESS ? *(uintptr_t *)step : step);
    if (step == CCO_CLOSED) cco_generator_reap(generator);
    return CCO_OK;
}

static void follow_script(void *context, cco_status status) {
    trial *run = context;
    (void)status;
    for (int move = 0; move < MOVES; move++) {
        switch (rand_r(&run->script) % 12) {
        case 0: note(run, cco_pause()); break;
        case 1: note(run, cco_timeout(0, yield_number, run)); break;
        case 2: take_step(run); break; /* from inside its own body */
        default: note(run, yield_number(run));
        }
        note(run, cco_coroutine_current() != NULL);
    }
}

static void play(trial *run) {
    run->generator = cco_generator_create(follow_script, run, 0, (cco_site){"script", 0});
    for (int move = 0; move < MOVES; move++) {
        cco_frame frame;
        switch (rand_r(&run->script) % 64) {
        case 0: cco_generator_cancel(run->generator); break;
        case 1: cco_generator_cancel_and_unwind(run->generator); break;
        case 2 ... 6: cco_timeout(0, take_step, run); break;
        case 7 ... 11: finish(cco_launch(NULL, take_step, run)); break;
        case 12 ... 16:
            cco_mask_enter(&frame);
            take_step(run);
            cco_mask_leave(&frame);
            break;
        default: take_step(run);
        }
        note(run, cco_generator_is_finished(run->generator));
    }
    cco_generator_free(run->generator);
}

COROUTINE_TEST(steps_in_c_and_in_assembly_agree_in_every_mixture) {
    for (unsigned seed = 0; seed < SCRIPTS; seed++) {
        trial expected = {.script = seed};
        play(&expected);
        for (int mixture = 1; mixture < 9; mixture++) {
            trial run = {.script = seed, .choices = seed, .steps = mixture / 3, .yields = mixture % 3};
            play(&run);
            if (run.count != expected.count || memcmp(run.events, expected.events, sizeof run.events) != 0) {
                fail(__FILE__, __LINE__, "script %u differs in mixture %d", seed, mixture);
            }
        }
    }
}

enum { RACE_MILLISECONDS = 700, STEPS_IN_RACE = 3 };

/* A generator's first consumer hands it to a second thread, and cancels it just as that takes a step. */
typedef struct {
    cco_generator *generator;
    atomic_int stage; /* OFFERED, TAKEN, DONE and round again, until OVER */
    atomic_int endings;
} race;

enum { DONE, OFFERED, TAKEN, OVER };

/* Spins, since the two threads must act within nanoseconds of each other. */
static int wait_for_change(atomic_int *stage, int from) {
    for (int spins = 0; *stage == from; spins++) {
        if (spins > 2000) sched_yield();
    }
    return *stage;
}

static void dawdle(int turns) {
    for (volatile int left = turns; left > 0; left--) continue;
}

static void yield_until_cancelled(void *context, cco_status status) {
    race *self = context;
    while (status == CCO_OK) status = cco_generator_jump_out(cco_generator_serial(self->generator), self);
    dawdle(200); /* clean-up, during which the other thread must stay out */
    self->endings++;
}

static void *consume(void *context) {
    race *self = context;
    for (int round = 0; wait_for_change(&self->stage, DONE) != OVER; round++) {
        self->stage = TAKEN;
        dawdle(round % 61 * 8);
        for (int i = 0; i < STEPS_IN_RACE; i++) {
            uintptr_t step = round % 2 ? cco_generator_jump_in(self->generator) : cco_generator_step(self->generator);
            CHECK(step == (uintptr_t)self || step == CCO_CLOSED || step == CCO_ABANDONED);
            if (step == CCO_CLOSED) cco_generator_reap(self->generator);
        }
        self->stage = DONE;
    }
    return NULL;
}

static int64_t milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / CCO_MILLISECOND;
}

TEST(cancel_never_enters_a_stack_beside_a_consumer_on_another_thread) {
    race self = {0};
    pthread_t other;
    CHECK_EQUAL(pthread_create(&other, NULL, consume, &self), 0);
    for (int64_t end = milliseconds() + RACE_MILLISECONDS; milliseconds() < end;) {
        self.endings = 0;
        self.generator = cco_generator_create(yield_until_cancelled, &self, 0, (cco_site){"race", 0});
        CHECK(cco_generator_step(self.generator) == (uintptr_t)&self);
        self.stage = OFFERED;
        wait_for_change(&self.stage, OFFERED);
        cco_generator_cancel_and_unwind(self.generator);
        wait_for_change(&self.stage, TAKEN);
        cco_generator_free(self.generator);
        CHECK_EQUAL(self.endings, 1);
    }
    self.stage = OVER;
    pthread_join(other, NULL);
}

static void *step_once(void *generator) { return (void *)cco_generator_step(generator); }

static void be_stepped_while_unwinding(void *context, cco_status status) {
    race *self = context;
    while (status == CCO_OK) status = cco_generator_yield(cco_generator_serial(self->generator), self);
    pthread_t other;
    void *step;
    CHECK_EQUAL(pthread_create(&other, NULL, step_once, self->generator), 0);
    pthread_join(other, &step);
    CHECK_EQUAL(step, CCO_ABANDONED);
    self->endings++;
}

TEST(step_finds_the_end_while_a_canceller_is_unwinding) {
    race self = {0};
    self.generator = cco_generator_create(be_stepped_while_unwinding, &self, 0, (cco_site){"unwinding", 0});
    CHECK(cco_generator_step(self.generator) == (uintptr_t)&self);
    cco_generator_cancel_and_unwind(self.generator);
    CHECK_EQUAL(self.endings, 1);
    CHECK_EQUAL(cco_generator_step(self.generator), CCO_CLOSED);
    cco_generator_free(self.generator);
}
