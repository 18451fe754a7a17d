/* Running, launching, cancelling, deadlines and promises. */
#include "base/base.h"
#include "base/clock.h"
#include "harness.h"

#include <signal.h>

static char trace[16];

static void note(char letter) { trace[strlen(trace)] = letter; }

static cco_status note_twice(void *letters) {
    note(((char *)letters)[0]);
    CHECK_OK(cco_pause());
    note(((char *)letters)[1]);
    return CCO_OK;
}

static cco_status give_status(void *status) { return *(cco_status *)status; }

static cco_status count_after_a_delay(void *counter) {
    CHECK_OK(cco_delay(CCO_MILLISECOND));
    return count_one(counter);
}

static cco_status leave_a_slow_child(void *counter) {
    cco_release(cco_launch(NULL, count_after_a_delay, counter));
    return CCO_OK;
}

static cco_status fail_with_a_child(void *counter) {
    cco_release(cco_launch(NULL, count_when_cancelled, counter));
    CHECK_OK(cco_pause());
    return CCO_FAILED;
}

static cco_status wait_with_a_child(void *counter) {
    cco_coroutine *child = cco_launch(NULL, count_when_cancelled, counter);
    cco_status status = cco_join(child);
    cco_release(child);
    return status;
}

TEST(every_status_has_a_name_of_its_own) {
    for (cco_status one = CCO_OK; one <= CCO_FAILED + 1; one++) {
        for (cco_status other = CCO_OK; other < one; other++) {
            CHECK(strcmp(cco_status_name(one), cco_status_name(other)) != 0);
        }
    }
}

TEST(run_waits_for_descendants) {
    atomic_int ended = 0;
    CHECK_OK(cco_run(leave_a_slow_child, &ended));
    CHECK_EQUAL(ended, 1);
}

TEST(failed_run_cancels_descendants) {
    atomic_int cancelled = 0;
    CHECK_STATUS(cco_run(fail_with_a_child, &cancelled), CCO_FAILED);
    CHECK_EQUAL(cancelled, 1);
}

COROUTINE_TEST(run_inside_a_coroutine_lets_the_others_run) {
    atomic_int ended = 0;
    cco_release(cco_launch(NULL, count_one, &ended));
    CHECK_OK(cco_run(leave_a_slow_child, &ended));
    CHECK_EQUAL(ended, 2);
}

COROUTINE_TEST(coroutines_start_later_and_take_turns_in_order) {
    cco_coroutine *first = cco_launch("first", note_twice, "ac");
    cco_coroutine *second = cco_launch("second", note_twice, "bd");
    note('>');
    finish(first);
    finish(second);
    CHECK_CONTAINS(trace, ">abcd");
}

COROUTINE_TEST(cancelling_reaches_descendants) {
    atomic_int cancelled = 0;
    cco_coroutine *parent = cco_launch(NULL, wait_with_a_child, &cancelled);
    CHECK_OK(cco_pause());
    CHECK_OK(cco_pause());
    cco_cancel(parent);
    finish(parent);
    while (!cancelled) CHECK_OK(cco_pause());
    CHECK(!cco_is_cancelled());
}

COROUTINE_TEST(coroutine_cancelled_before_it_starts_never_runs) {
    atomic_int runs = 0;
    cco_coroutine *coroutine = cco_launch(NULL, count_one, &runs);
    cco_cancel(coroutine);
    finish(coroutine);
    CHECK_EQUAL(runs, 0);
}

COROUTINE_TEST(coroutine_cannot_join_itself) { CHECK_STATUS(cco_join(cco_coroutine_current()), CCO_MISUSE); }

static void launch_a_failure(void) { finish(cco_launch("saver", give_status, &(cco_status){CCO_CLOSED})); }

static void run_a_failure(void) { run_as_coroutine(launch_a_failure); }

TEST(launched_failure_is_printed_with_the_name) {
    outcome result = in_child_process(run_a_failure);
    CHECK_EQUAL(result.status, 0);
    CHECK_CONTAINS(result.errors, "\"saver\": closed");
}

TEST(outside_a_coroutine_only_a_call_that_must_wait_fails) {
    cco_promise *promise = cco_promise_create();
    CHECK_OK(cco_pause());
    CHECK_STATUS(cco_delay(1), CCO_OUTSIDE_COROUTINE);
    CHECK_STATUS(cco_await(promise, NULL), CCO_OUTSIDE_COROUTINE);
    cco_promise_fulfill(promise, NULL);
    CHECK_OK(cco_await(promise, NULL));
    cco_promise_release(promise);
}

COROUTINE_TEST(delay_is_never_short) {
    for (int64_t length = 1; length <= 10 * CCO_MILLISECOND; length *= 10) {
        int64_t start = cco_clock();
        CHECK_OK(cco_delay(length));
        CHECK(cco_clock() - start >= length);
    }
}

static cco_status wait_under_a_later_deadline(void *counter) {
    CHECK_STATUS(cco_timeout(FOREVER - 1, count_when_cancelled, counter), CCO_CANCELLED);
    return CCO_CANCELLED;
}

static cco_status poll_until_cancelled(void *unused) {
    (void)unused;
    while (!cco_is_cancelled()) continue;
    return CCO_CANCELLED;
}

COROUTINE_TEST(deadline_stops_its_body_only) {
    atomic_int cancelled = 0;
    CHECK_STATUS(cco_timeout(CCO_MILLISECOND, wait_under_a_later_deadline, &cancelled), CCO_TIMED_OUT);
    CHECK_STATUS(cco_timeout(0, count_when_cancelled, &cancelled), CCO_TIMED_OUT);
    CHECK_EQUAL(cancelled, 2);
    CHECK_STATUS(cco_timeout(CCO_MILLISECOND, poll_until_cancelled, NULL), CCO_TIMED_OUT);
    CHECK_STATUS(cco_timeout(0, give_status, &(cco_status){CCO_FAILED}), CCO_FAILED);
    CHECK_OK(cco_timeout(60 * CCO_SECOND, count_after_a_delay, &cancelled));
    CHECK(!cco_is_cancelled());
}

static cco_status wait_for_ever(void *unused) {
    (void)unused;
    return cco_delay(FOREVER);
}

static cco_status run_for_ever(void *unused) { return cco_run(wait_for_ever, unused); }

TEST(deadline_outside_a_coroutine_stops_a_run) {
    CHECK_STATUS(cco_timeout(CCO_MILLISECOND, run_for_ever, NULL), CCO_TIMED_OUT);
}

COROUTINE_TEST(first_to_settle_a_promise_wins_and_wakes_every_waiter) {
    cco_promise *promise = cco_promise_create();
    cco_coroutine *waiters[] = {cco_launch(NULL, await_promise, promise), cco_launch(NULL, await_promise, promise)};
    CHECK_OK(cco_pause());
    CHECK(cco_promise_fulfill(promise, trace));
    CHECK(!cco_promise_fulfill(promise, NULL));
    CHECK(!cco_promise_reject(promise, CCO_FAILED));
    for (size_t i = 0; i < COUNT(waiters); i++) finish(waiters[i]);
    void *value = NULL;
    cco_promise_release(cco_promise_retain(promise));
    CHECK_OK(cco_await(promise, &value));
    CHECK(value == trace);
    cco_promise_release(promise);
}

COROUTINE_TEST(cancelled_await_leaves_the_promise_alone) {
    cco_promise *promise = cco_promise_create();
    CHECK_STATUS(cco_timeout(CCO_MILLISECOND, await_promise, promise), CCO_TIMED_OUT);
    CHECK(cco_promise_reject(promise, CCO_FAILED));
    CHECK_STATUS(cco_await(promise, NULL), CCO_FAILED);
    cco_promise_release(promise);
}

static void reject_with_success(void) { cco_promise_reject(cco_promise_create(), CCO_OK); }

TEST(rejecting_with_success_stops_the_process_and_names_the_remedy) {
    outcome result = in_child_process(reject_with_success);
    CHECK_EQUAL(result.status, 128 + SIGABRT);
    CHECK_CONTAINS(result.errors, "use cco_promise_fulfill");
}
