/* The biased lock (base/lock.h). Each section adds to a plain counter, so two that are not ordered are a race. */
#include "base/lock.h"
#include "base/barrier.h"
#include "support/stand_ins.h"

static cco_lock lock;
static int sections, expected_sections;

static void use_lock(void *times) {
    cco_thread *thread = cco_this_thread();
    for (intptr_t i = 0; i < (intptr_t)times; i++) {
        cco_lock_acquire(&lock, thread);
        sections++;
        cco_lock_release(&lock, thread);
    }
}

static cco_thread *add_user(intptr_t times) {
    expected_sections += (int)times;
    return model_spawn(use_lock, (void *)times);
}

static void make_next_turn_win_the_bias(cco_thread *thread) {
    lock.last_holder = thread->number;
    lock.streak = UINT8_MAX;
    lock.laps = 30; /* nearly the most that it holds */
}

static void revoked(void) {
    atomic_init(&lock.bias, add_user(2));
    add_user(2);
    add_user(1);
}

static void won_and_revoked(void) {
    make_next_turn_win_the_bias(add_user(3));
    add_user(2);
}

static void passed_to_the_revoker(void) {
    atomic_init(&lock.bias, add_user(3));
    make_next_turn_win_the_bias(add_user(3));
}

static void without_membarrier(void) {
    cco_has_membarrier = false;
    won_and_revoked();
}

static void conclude(void) { assert(sections == expected_sections); }

const check_scenario check_scenarios[] = {{"revoked", revoked, conclude},
                                          {"won-and-revoked", won_and_revoked, conclude},
                                          {"passed-to-the-revoker", passed_to_the_revoker, conclude},
                                          {"without-membarrier", without_membarrier, conclude},
                                          {0}};
