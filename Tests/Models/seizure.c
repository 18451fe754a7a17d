/* The seizure of a loop (loop/ownership.h), and strays (task/wake.c). While a thread runs the loop's coroutines, a
 * second seizes the loop, and a third may wake one. Every coroutine must end. Two threads in the ready queue or on one
 * stack are a race. */
#include "base/barrier.h"
#include "support/stand_ins.h"
#include "sync/channel.h"
#include "task/drive.h"
#include "task/wait.h"

static cco_loop loop;
static cco_channel *channel;
static cco_coroutine *coroutines[2];
static int coroutine_count;
static _Atomic bool has_owner, is_stored;

/* ---- Coroutines ---- */

static void receive(void) {
    long element = 0;
    cco_status status = cco_channel_receive(channel, &element);
    assert(status == CCO_CLOSED || (status == CCO_OK && element == 1));
}

static void send(void) {
    long element = 1;
    cco_status status = cco_channel_send(channel, &element);
    assert(status == CCO_OK);
}

static void yield(void) { cco_pause(); }

/* ---- Threads ---- */

static bool all_have_ended(void) {
    return model_has_ended(coroutines[0]) && model_has_ended(coroutines[coroutine_count - 1]);
}

/* As a worker does, until it has lost the loop. It sleeps with the loop held. */
static void drive(void *unused) {
    (void)unused;
    cco_thread *thread = cco_this_thread();
    cco_loop_enter(&loop);
    CCO_STORE(has_owner, true, relaxed);
    while (cco_loop_hold(&loop, thread)) {
        cco_loop_take_inbox(&loop);
        if (cco_drive(&loop, thread, CCO_TURNS, cco_choose_oldest)) continue;
        CHECK_AWAIT(CCO_LOAD(loop.has_news, relaxed) || all_have_ended());
        if (all_have_ended()) break;
    }
}

static cco_thread *seize(void) {
    CHECK_AWAIT(CCO_LOAD(has_owner, relaxed));
    return cco_loop_seize(&loop);
}

/* As the monitor and a spare thread do. */
static void take_over(void *unused) {
    if (!seize()) return;
    cco_loop_end_seizure(&loop, NULL);
    drive(unused);
}

/* As an idle worker does. It runs what it took, which as a stray goes back to the loop at its next wait. */
static void borrow(void *unused) {
    (void)unused;
    cco_thread *owner = seize();
    if (!owner) return;
    cco_loop_take_inbox(&loop);
    cco_waiter *taken = cco_queue_pop(&loop.ready);
    cco_loop_end_seizure(&loop, owner);
    if (taken) cco_coroutine_resume(cco_coroutine_of(taken));
}

static void close_channel(void *unused) {
    (void)unused;
    cco_channel_close(channel);
}

/* Whichever thread has the loop afterwards must see the store, though it may be going to sleep. */
static void store_for_the_driver(void *unused) {
    (void)unused;
    cco_thread *thread = cco_this_thread();
    cco_loop_enter(&loop);
    CCO_STORE(has_owner, true, relaxed);
    cco_loop_let_go(thread);
    CCO_STORE(is_stored, true, relaxed);
    if (!cco_loop_is_driven_by(&loop, thread)) cco_loop_poke(&loop);
}

static void take_over_and_look(void *unused) {
    (void)unused;
    if (!seize()) return;
    cco_loop_end_seizure(&loop, NULL);
    cco_loop_enter(&loop);
    while (!CCO_LOAD(is_stored, relaxed)) model_sleep(&loop, false);
}

/* ---- Scenarios ---- */

static void add_coroutine(void (*body)(void)) {
    cco_coroutine *coroutine = coroutines[coroutine_count++] = model_coroutine(body, NULL, &loop);
    cco_queue_push(&loop.ready, &coroutine->ready.waiter);
}

static void make_loop(void) {
    cco_loop_init(&loop);
    loop.is_movable = true;
    check_declare_lock(&loop.lock);
    check_ignore(&loop.calls);
}

static void set_up(void (*seizer)(void *), void (*first)(void), void (*second)(void)) {
    make_loop();
    channel = model_channel();
    model_spawn(drive, NULL);
    model_spawn(seizer, NULL);
    add_coroutine(first);
    if (second) add_coroutine(second);
}

static void taken_from_a_pair(void) { set_up(take_over, receive, send); }

static void borrowed_from_a_pair(void) { set_up(borrow, receive, send); }

static void taken_at_a_yield(void) { set_up(take_over, yield, NULL); }

static void taken_during_a_wake(void) {
    set_up(take_over, receive, NULL);
    model_spawn(close_channel, NULL);
}

static void borrowed_during_a_wake(void) {
    set_up(borrow, receive, NULL);
    model_spawn(close_channel, NULL);
}

static void taken_during_a_store(void) {
    make_loop();
    model_spawn(store_for_the_driver, NULL);
    model_spawn(take_over_and_look, NULL);
}

static void without_membarrier(void) {
    cco_has_membarrier = false;
    taken_from_a_pair();
}

static void conclude(void) { assert(all_have_ended()); }

const check_scenario check_scenarios[] = {{"taken-from-a-pair", taken_from_a_pair, conclude},
                                          {"borrowed-from-a-pair", borrowed_from_a_pair, conclude},
                                          {"taken-at-a-yield", taken_at_a_yield, conclude},
                                          {"taken-during-a-wake", taken_during_a_wake, conclude},
                                          {"borrowed-during-a-wake", borrowed_during_a_wake, conclude},
                                          {"taken-during-a-store", taken_during_a_store, NULL},
                                          {"without-membarrier", without_membarrier, conclude},
                                          {0}};
