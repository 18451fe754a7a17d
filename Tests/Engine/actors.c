#include "harness.h"

/* Loses a count if two messages overlap. A NULL message fails. */
static cco_status count_slowly(void *total, void *message, void **reply) {
    int before = *(int *)total;
    cco_status status = cco_pause();
    *(int *)total = before + 1;
    *reply = message;
    return message ? status : CCO_FAILED;
}

static cco_status never_answer(void *counter, void *message, void **reply) {
    *reply = message;
    return count_when_cancelled(counter);
}

static cco_status outcome_of(cco_promise *promise) {
    cco_status status = cco_await(promise, NULL);
    cco_promise_release(promise);
    return status;
}

COROUTINE_TEST(actor_handles_one_message_at_a_time_and_survives_a_failure) {
    int total = 0;
    void *reply = NULL;
    cco_mailbox *actor = cco_actor("counter", count_slowly, &total);
    cco_promise *failing = cco_actor_send(actor, NULL);
    cco_promise_release(cco_actor_send(actor, actor));
    CHECK_OK(cco_actor_ask(actor, &total, &reply));
    CHECK(reply == &total);
    CHECK_EQUAL(total, 3);
    CHECK_STATUS(outcome_of(failing), CCO_FAILED);
    cco_actor_release(actor);
}

COROUTINE_TEST(closed_actor_drains_and_refuses_more) {
    int total = 0;
    cco_mailbox *actor = cco_actor(NULL, count_slowly, &total);
    cco_promise *early = cco_actor_send(actor, actor);
    cco_actor_close(actor);
    CHECK_STATUS(cco_actor_ask(actor, actor, NULL), CCO_CLOSED);
    CHECK_OK(cco_join(cco_actor_coroutine(actor)));
    CHECK_OK(outcome_of(early));
    CHECK_EQUAL(total, 1);
    cco_actor_release(actor);
}

COROUTINE_TEST(cancelled_actor_settles_every_message) {
    atomic_int cancelled = 0;
    cco_mailbox *actor = cco_actor(NULL, never_answer, &cancelled);
    cco_promise *in_hand = cco_actor_send(actor, NULL);
    cco_promise *waiting = cco_actor_send(actor, NULL);
    CHECK_OK(cco_pause());
    cco_cancel(cco_actor_coroutine(actor));
    CHECK_STATUS(outcome_of(in_hand), CCO_CANCELLED);
    CHECK_STATUS(outcome_of(waiting), CCO_CLOSED);
    CHECK_EQUAL(cancelled, 1);
    cco_actor_release(actor);
}

static cco_mailbox *left_open;

static cco_status leave_an_actor_open(void *total) {
    left_open = cco_actor(NULL, count_slowly, total);
    for (int i = 0; i < 3; i++) cco_promise_release(cco_actor_send(left_open, total));
    return CCO_OK;
}

TEST(run_closes_its_actors_and_lets_them_drain) {
    int total = 0;
    CHECK_OK(cco_run(leave_an_actor_open, &total));
    CHECK_EQUAL(total, 3);
    cco_actor_release(left_open);
}
