/* The claim (claim/waiter.h) and the handshake (task/wake.c). A coroutine waits on real channels while
 * other threads send and cancel. It must end, once, and have received exactly what was sent. */
#include "support/stand_ins.h"
#include "sync/channel.h"
#include "task/drive.h"
#include "task/scheduler.h"

static cco_coroutine *coroutine;
static cco_channel *channels[2];
static cco_loop loop;
static long sent[2], received[2];

static _Atomic bool is_submitted;
static bool is_carried;

/* It runs on whichever thread submits it, unless it is carried to another. */
static void submit(cco_scheduler *scheduler, cco_coroutine *ready, bool at_once) {
    (void)scheduler, (void)at_once;
    if (is_carried) {
        CCO_STORE(is_submitted, true, relaxed);
    } else {
        cco_coroutine_resume(ready);
    }
}

static void start(void *unused) {
    (void)unused;
    cco_coroutine_resume(coroutine);
}

static void drive(void *unused) {
    (void)unused;
    cco_loop_enter(&loop);
    for (;;) {
        cco_loop_collect(&loop);
        if (cco_drive(&loop, cco_this_thread(), CCO_TURNS, cco_choose_oldest)) continue;
        if (model_has_ended(coroutine)) return;
        CCO_STORE(loop.rounds, 0, relaxed); /* or no two rounds would be the same state */
        model_sleep(&loop, false);
    }
}

static cco_thread *set_up(void (*body)(void)) {
    static const cco_scheduler_kind kind = {.submit = submit};
    static cco_scheduler scheduler = {.kind = &kind};
    channels[0] = model_channel();
    channels[1] = model_channel();
    coroutine = model_coroutine(body, &scheduler, NULL);
    return model_spawn(start, NULL);
}

/* ---- The coroutine ---- */

static void receive_from(int index) {
    cco_status status = cco_channel_receive(channels[index], &received[index]);
    assert(status == (received[index] ? CCO_OK : CCO_CANCELLED));
}

static void receive_once(void) { receive_from(0); }

static void receive_twice(void) {
    receive_from(0);
    receive_from(1);
}

static void select_either(void) {
    cco_case cases[] = {{CCO_CASE_RECEIVE, channels[0], &received[0], 0},
                        {CCO_CASE_RECEIVE, channels[1], &received[1], 0}};
    size_t chosen;
    cco_status status = cco_select(cases, 2, &chosen);
    if (status == CCO_CLOSED) {
        assert(chosen == 1 && !received[0] && !received[1]);
        return;
    }
    assert(status == (chosen == 2 ? CCO_CANCELLED : CCO_OK));
    assert(!!received[0] == (chosen == 0) && !!received[1] == (chosen == 1));
}

/* ---- The other threads ---- */

static void try_to_send(void *index) {
    long element = 1;
    sent[(intptr_t)index] = cco_channel_try_send(channels[(intptr_t)index], &element) == CCO_OK;
}

/* Waits for a receiver first. */
static void send(void *index) {
    check_pause();
    cco_sign_up_place place = cco_channel_place(channels[(intptr_t)index], CCO_CASE_RECEIVE);
    cco_lock_acquire(place.lock, cco_this_thread());
    if (TAILQ_EMPTY(place.list)) check_retry();
    cco_lock_release(place.lock, cco_this_thread());
    try_to_send(index);
}

/* A scheduler whose queue orders nothing, as Dispatch's seems to TSan. It waits to see the handshake begin anew. */
static void send_and_run(void *index) {
    send(index);
    CHECK_AWAIT(CCO_LOAD(is_submitted, relaxed) && !CCO_LOAD(coroutine->handshake, relaxed));
    cco_coroutine_resume(coroutine);
}

/* Unlike a send, it makes a select that is still signing up claim itself and try again. */
static void close_channel(void *index) { cco_channel_close(channels[(intptr_t)index]); }

static void cancel(void *unused) {
    (void)unused;
    cco_region_cancel(&coroutine->region);
}

/* ---- Scenarios ---- */

static void cancelled(void) {
    set_up(receive_once);
    model_spawn(cancel, NULL);
}

static void woken_twice(void) {
    set_up(receive_twice);
    model_spawn(send, (void *)0);
    model_spawn(send, (void *)1);
}

static void carried_without_order(void) {
    is_carried = true;
    set_up(receive_once);
    model_spawn(send_and_run, (void *)0);
}

static void send_against_cancel(void) {
    set_up(receive_twice);
    model_spawn(try_to_send, (void *)0);
    model_spawn(cancel, NULL);
}

static void select_against_all(void) {
    set_up(select_either);
    model_spawn(try_to_send, (void *)0);
    model_spawn(try_to_send, (void *)1);
    model_spawn(cancel, NULL);
}

static void select_gives_up(void) {
    set_up(select_either);
    model_spawn(try_to_send, (void *)0);
    model_spawn(close_channel, (void *)1);
    model_spawn(cancel, NULL);
}

static void receiver_has_the_bias(void) {
    cco_thread *receiver = set_up(receive_once);
    channels[0] = model_biased_channel(receiver);
    model_spawn(try_to_send, (void *)0);
    model_spawn(cancel, NULL);
}

static void sender_has_the_bias(void) {
    set_up(receive_once);
    channels[0] = model_biased_channel(model_spawn(try_to_send, (void *)0));
    model_spawn(cancel, NULL);
}

/* As on a pool that pins, where there is no handshake. */
static void on_a_loop(void) {
    cco_loop_init(&loop);
    check_declare_lock(&loop.lock);
    channels[0] = model_channel();
    channels[1] = model_channel();
    coroutine = model_coroutine(receive_twice, NULL, &loop);
    cco_queue_push(&loop.ready, &coroutine->ready.waiter);
    model_spawn(drive, NULL);
    model_spawn(try_to_send, (void *)0);
    model_spawn(cancel, NULL);
}

static void conclude(void) {
    assert(model_has_ended(coroutine));
    assert(sent[0] == received[0] && sent[1] == received[1]);
}

const check_scenario check_scenarios[] = {{"cancelled", cancelled, conclude},
                                          {"woken-twice", woken_twice, conclude},
                                          {"carried-without-order", carried_without_order, conclude},
                                          {"send-against-cancel", send_against_cancel, conclude},
                                          {"select-against-all", select_against_all, conclude},
                                          {"select-gives-up", select_gives_up, conclude},
                                          {"receiver-has-the-bias", receiver_has_the_bias, conclude},
                                          {"sender-has-the-bias", sender_has_the_bias, conclude},
                                          {"on-a-loop", on_a_loop, conclude},
                                          {0}};
