/* What a server needs of the C API: select, groups, descriptors and pools. */
#include "harness.h"

#include <sys/socket.h>
#include <unistd.h>

static cco_status send_seven(void *channel) { return cco_channel_send(channel, &(int){7}); }

static size_t choose(const cco_choice *choices, size_t count, cco_status expected) {
    size_t chosen;
    CHECK_STATUS(cco_choose(choices, count, &chosen), expected);
    return chosen;
}

COROUTINE_TEST(choose_does_exactly_one_of_each_kind) {
    cco_channel *in = cco_channel_create(sizeof(int), 0);
    cco_channel *out = cco_channel_create(sizeof(int), 1);
    cco_promise *promise = cco_promise_create();
    int got = 0;
    int given = 5;
    cco_choice choices[12];
    for (size_t i = 0; i < COUNT(choices); i++) choices[i] = cco_after(FOREVER);
    choices[1] = cco_on_send(out, &given);
    choices[2] = cco_on_settled(promise);
    choices[11] = cco_on_receive(in, &got);
    CHECK_EQUAL(choose(choices, 12, CCO_OK), 1);
    cco_coroutine *sender = cco_launch(NULL, send_seven, in);
    CHECK_EQUAL(choose(choices, 12, CCO_OK), 11);
    CHECK_EQUAL(got, 7);
    CHECK_EQUAL(choose((cco_choice[]){choices[1], cco_on_end(sender)}, 2, CCO_OK), 1);
    choices[0] = cco_after(0);
    CHECK_EQUAL(choose(choices, 12, CCO_OK), 0);
    cco_promise_reject(promise, CCO_FAILED);
    CHECK_EQUAL(choose(choices, 3, CCO_OK), 2);
    cco_channel_close(out);
    CHECK_EQUAL(choose(choices, 2, CCO_CLOSED), 1);
    CHECK_EQUAL(choose(choices, 0, CCO_MISUSE), 0);
    finish(sender);
    cco_promise_release(promise);
    cco_channel_release(in);
    cco_channel_release(out);
}

typedef struct {
    atomic_int inside;
    atomic_int released;
    int launches;
    cco_body body;
    bool cancels;
} plan;

static void count_release(void *context) { ((plan *)context)->released++; }

static cco_status stay_a_moment(void *context) {
    plan *self = context;
    CHECK(++self->inside <= 2);
    cco_status status = cco_delay(100000);
    self->inside--;
    return status;
}

static cco_status second_fails(void *context) {
    return ++((plan *)context)->inside == 2 ? CCO_FAILED : cco_delay(FOREVER);
}

static cco_status launch_all(cco_group *group, void *context) {
    plan *self = context;
    cco_status status = CCO_OK;
    for (int i = 0; i < self->launches; i++)
        status = cco_group_launch(group, "member", self->body, self, count_release);
    if (self->cancels) cco_group_cancel(group);
    return status;
}

COROUTINE_TEST(group_keeps_its_limit_returns_its_first_failure_and_releases_every_argument) {
    cco_scheduler *pool = cco_pool_create_balanced(3);
    plan limited = {.launches = 20, .body = stay_a_moment};
    CHECK_OK(cco_with_group(pool, 2, launch_all, &limited));
    CHECK_EQUAL(limited.released, 20);
    plan failing = {.launches = 20, .body = second_fails};
    CHECK_STATUS(cco_with_group(pool, 5, launch_all, &failing), CCO_FAILED);
    CHECK_EQUAL(failing.released, 20);
    plan unstarted = {.launches = 3, .body = second_fails, .cancels = true};
    CHECK_OK(cco_with_group(NULL, 0, launch_all, &unstarted));
    CHECK_EQUAL(unstarted.inside, 0);
    CHECK_EQUAL(unstarted.released, 3);
    cco_pool_release(pool);
}

static cco_status wait_to_read(void *descriptor) { return cco_wait_readable(*(int *)descriptor); }

COROUTINE_TEST(descriptor_wait_ends_by_data_or_by_a_deadline) {
    int ends[2];
    CHECK_EQUAL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    CHECK_STATUS(cco_timeout(CCO_MILLISECOND, wait_to_read, ends), CCO_TIMED_OUT);
    cco_coroutine *reader = cco_launch(NULL, wait_to_read, ends);
    CHECK_OK(cco_pause());
    CHECK_OK(cco_wait_writable(ends[1]));
    CHECK_EQUAL(write(ends[1], "x", 1), 1);
    finish(reader);
    close(ends[0]);
    close(ends[1]);
    CHECK_STATUS(cco_wait_readable(-1), CCO_MISUSE);
}

static cco_status keep_to_one_thread(void *counter) {
    pid_t thread = gettid();
    CHECK(thread != getpid());
    for (int i = 0; i < 50; i++) {
        CHECK_OK(cco_delay(1000));
        CHECK_EQUAL(gettid(), thread);
    }
    return count_one(counter);
}

static cco_status pin(void *counter) { return cco_pinned(keep_to_one_thread, counter); }

static cco_status launch_pinned_children(void *counter) {
    for (int i = 0; i < 4; i++) cco_release(cco_launch(NULL, pin, counter));
    return pin(counter);
}

static cco_status join_and_release(void *coroutine) {
    finish(coroutine);
    return CCO_OK;
}

static cco_status fail_at_once(void *unused) { return unused ? CCO_OK : CCO_FAILED; }

TEST(run_on_a_pool_takes_its_children_there_and_pinning_keeps_each_on_a_thread) {
    cco_scheduler *pools[] = {cco_pool_create(0), cco_pool_create_balanced(0), cco_pool_create_restless(3)};
    for (size_t i = 0; i < COUNT(pools); i++) {
        atomic_int ended = 0;
        CHECK_OK(cco_run_on(pools[i], launch_pinned_children, &ended));
        CHECK_EQUAL(ended, 5);
        CHECK_STATUS(cco_run_on(pools[i], fail_at_once, NULL), CCO_FAILED);
        cco_coroutine *launched = cco_launch_on(pools[i], NULL, pin, &ended);
        CHECK_OK(cco_run(join_and_release, launched));
        CHECK_EQUAL(ended, 6);
        cco_pool_release(pools[i]);
    }
}
