/* The balanced pool. Each test would hang on a pool that pins, so none needs a stopwatch. */
#include "base/base.h"
#include "holding.h"
#include "task/wait.h"

#include <unistd.h>

static const size_t pool_sizes[] = {1, 2, 3, 16};

static cco_status compute(void *flag) {
    while (!*(atomic_int *)flag) continue;
    return CCO_OK;
}

static void run_beside(cco_body holder, cco_body releaser) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    for (int holder_is_first = 0; holder_is_first < 2; holder_is_first++) {
        atomic_int flag = 0;
        cco_coroutine *first = launch_on(pool, holder_is_first ? holder : releaser, &flag);
        finish(launch_on(pool, holder_is_first ? releaser : holder, &flag));
        finish(first);
    }
    cco_pool_release(pool);
}

COROUTINE_TEST(balanced_timers_go_on_beside_a_blocked_coroutine) { run_beside(block, tick_then_count); }

COROUTINE_TEST(balanced_timers_go_on_beside_a_computing_coroutine) { run_beside(compute, tick_then_count); }

/* A job cannot yield, so its checkpoints are no sign that the worker is getting on. */
static void compute_with_checkpoints(void *flag, void *unused) {
    (void)unused;
    /* Seen directly too, since on a loaded machine the monitor takes any preempted thread for stalled. */
    cco_loop *loop = cco_this_thread()->loop;
    uint32_t calls = loop->calls;
    for (int i = 0; i < 100000; i++) CHECK_OK(cco_checkpoint());
    CHECK_EQUAL(loop->calls, calls);
    count_one(flag);
    while (*(atomic_int *)flag < 2) CHECK_OK(cco_checkpoint());
    count_one(flag);
}

COROUTINE_TEST(balanced_timers_go_on_beside_a_job_that_passes_checkpoints) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    CHECK_OK(cco_job_submit(pool, compute_with_checkpoints, &flag, NULL));
    while (flag < 1) CHECK_OK(cco_delay(CCO_MILLISECOND));
    finish(launch_on(pool, tick_then_count, &flag));
    while (flag < 3) CHECK_OK(cco_delay(CCO_MILLISECOND));
    cco_pool_release(pool);
}

static int ends[2];

static cco_status read_then_count(void *flag) {
    CHECK_OK(cco_wait_descriptor(ends[0], CCO_READ));
    return count_one(flag);
}

static cco_status write_then_block(void *flag) {
    cco_coroutine *reader = launch_on(NULL, read_then_count, flag);
    CHECK_OK(cco_pause());
    CHECK(write(ends[1], "x", 1) == 1);
    block_until(flag);
    finish(reader);
    return CCO_OK;
}

COROUTINE_TEST(balanced_descriptors_are_served_beside_a_blocked_coroutine) {
    CHECK(pipe(ends) == 0);
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    finish(launch_on(pool, write_then_block, &flag));
    cco_pool_release(pool);
}

typedef struct {
    cco_channel *there;
    cco_channel *back;
    atomic_int arrivals;
    _Atomic pid_t partner_thread;
} pair;

static void meet_without_waiting(pair *two) {
    two->arrivals++;
    while (two->arrivals < 2) continue;
}

/* Answers each 1, meets at a 2, and ends at a 0. */
static cco_status answer(void *context) {
    pair *two = context;
    for (int word; cco_channel_receive(two->there, &word) == CCO_OK && word;) {
        if (word == 2) meet_without_waiting(two);
        two->partner_thread = gettid();
        CHECK_OK(cco_channel_send(two->back, &word));
    }
    return CCO_OK;
}

static void say(pair *two, int word) {
    CHECK_OK(cco_channel_send(two->there, &(int){word}));
    if (word == 2) meet_without_waiting(two);
    if (word) CHECK_OK(cco_channel_receive(two->back, &word));
}

static cco_status talk_compute_talk(void *unused) {
    (void)unused;
    pair two = {cco_channel_create(sizeof(int), 1), cco_channel_create(sizeof(int), 1), 0, 0};
    cco_coroutine *partner = launch_on(NULL, answer, &two);
    for (int i = 0; i < 1000; i++) say(&two, 1);
    say(&two, 2);
    do say(&two, 1);
    while (two.partner_thread != gettid());
    say(&two, 0);
    finish(partner);
    cco_channel_release(two.there);
    cco_channel_release(two.back);
    return CCO_OK;
}

COROUTINE_TEST(balanced_pair_parts_to_compute_and_rejoins_to_talk) {
    if (CCO_SANITIZED || getenv("COKIT_IS_EMULATED")) skip("here even talk is slow enough to pass for work");
    cco_scheduler *pool = cco_pool_create_balanced(2);
    finish(launch_on(pool, talk_compute_talk, NULL));
    cco_pool_release(pool);
}

static cco_status stay_put(void *unused) {
    (void)unused;
    cco_frame outer, inner;
    cco_pin_enter(&outer);
    pid_t thread = gettid();
    for (int i = 0; i < 20; i++) {
        cco_pin_enter(&inner);
        CHECK_OK(cco_delay(100000));
        cco_pin_leave(&inner);
        CHECK_EQUAL(gettid(), thread);
        usleep(1500); /* long enough for the thread to lose its worker */
        CHECK_OK(cco_pause());
        CHECK_EQUAL(gettid(), thread);
    }
    cco_pin_leave(&outer);
    return cco_delay(100000);
}

COROUTINE_TEST(balanced_pinned_coroutines_return_to_their_threads) {
    for (size_t size = 0; size < COUNT(pool_sizes); size++) {
        cco_scheduler *pool = cco_pool_create_restless(pool_sizes[size]);
        cco_coroutine *all[8];
        for (size_t i = 0; i < COUNT(all); i++) all[i] = launch_on(pool, stay_put, NULL);
        for (size_t i = 0; i < COUNT(all); i++) finish(all[i]);
        cco_pool_release(pool);
    }
}

static cco_status wait_until_moved(void *unused) {
    (void)unused;
    for (int moves = 0; moves < 10; moves++) {
        for (pid_t thread = gettid(); gettid() == thread; usleep(300)) CHECK_OK(cco_pause());
    }
    return CCO_OK;
}

COROUTINE_TEST(restless_pool_moves_a_lone_coroutine) {
    for (size_t size = 0; size < COUNT(pool_sizes); size++) {
        cco_scheduler *pool = cco_pool_create_restless(pool_sizes[size]);
        finish(launch_on(pool, wait_until_moved, NULL));
        cco_pool_release(pool);
    }
}

enum { RING = 12, LAPS = 300 };

static cco_status pass_on(void *context) {
    cco_channel **channels = context;
    for (int lap = 0, token; lap < LAPS; lap++) {
        CHECK_OK(cco_channel_receive(channels[0], &token));
        if (token++ % 200 == 0) usleep(2500);
        CHECK_OK(cco_channel_send(channels[1], &token));
    }
    return CCO_OK;
}

static void run_ring(cco_scheduler *pool) {
    cco_channel *channels[RING + 1];
    cco_coroutine *members[RING];
    for (int i = 0; i <= RING; i++) channels[i] = cco_channel_create(sizeof(int), i % RING ? i % 3 : LAPS);
    for (int i = 0; i < RING; i++) members[i] = launch_on(pool, pass_on, &channels[i]);
    for (int lap = 0; lap < LAPS; lap++) CHECK_OK(cco_channel_send(channels[0], &(int){lap}));
    for (int lap = 0, token; lap < LAPS; lap++) {
        CHECK_OK(cco_channel_receive(channels[RING], &token));
        CHECK_EQUAL(token, lap + RING);
    }
    for (int i = 0; i < RING; i++) finish(members[i]);
    for (int i = 0; i <= RING; i++) cco_channel_release(channels[i]);
    cco_pool_release(pool);
}

COROUTINE_TEST(balanced_pipeline_keeps_its_order_through_moves_and_stalls) {
    for (size_t size = 0; size < COUNT(pool_sizes); size++) {
        run_ring(cco_pool_create_balanced(pool_sizes[size]));
        run_ring(cco_pool_create_restless(pool_sizes[size]));
    }
}

static void pass_checkpoints(void *count, cco_status status) {
    CHECK_OK(status);
    for (int i = 0; i < 10; i++) {
        cco_ask_to_yield(cco_this_thread());
        CHECK_OK(cco_checkpoint());
        count_one(count);
    }
}

static int turns_given_on_request(void) {
    atomic_int own = 0, turns = 0;
    cco_coroutine *other = launch_on(NULL, count_one, &turns);
    pass_checkpoints(&own, CCO_OK);
    int given = turns;
    finish(other);
    return given;
}

static cco_status ask_on_a_worker(void *unused) {
    (void)unused;
    atomic_int count = 0;
    cco_launch_options options = {.entry = pass_checkpoints, .context = &count, .site = {__FILE__, 0}};
    cco_coroutine_start(cco_coroutine_create(&options, NULL), NULL, CCO_START_AT_ONCE);
    CHECK_EQUAL(count, 10);
    CHECK_EQUAL(turns_given_on_request(), 1);
    return CCO_OK;
}

COROUTINE_TEST(request_to_yield_is_obeyed_except_by_one_that_was_launched_at_once) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    finish(launch_on(pool, ask_on_a_worker, NULL));
    cco_pool_release(pool);
}

COROUTINE_TEST(request_to_yield_does_not_change_the_order_of_a_run) { CHECK_EQUAL(turns_given_on_request(), 0); }

static cco_promise *gate;

static void sleep_in_a_loop_of_its_own(void *flag, void *unused) {
    (void)unused;
    count_one(flag);
    CHECK_OK(cco_run(await_promise, gate));
    count_one(flag);
}

COROUTINE_TEST(balanced_job_that_sleeps_in_a_loop_of_its_own_holds_up_only_itself) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    gate = cco_promise_create();
    CHECK_OK(cco_job_submit(pool, sleep_in_a_loop_of_its_own, &flag, NULL));
    finish(launch_on(pool, tick_then_count, &flag));
    cco_promise_fulfill(gate, NULL);
    while (flag < 3) CHECK_OK(cco_delay(CCO_MILLISECOND));
    cco_promise_release(gate);
    cco_pool_release(pool);
}
