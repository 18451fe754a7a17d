/* The balanced pool. Each test would hang on a pool that pins, so none needs a stopwatch. */
#include "base/base.h"
#include "base/cpu_count.h"
#include "harness.h"
#include "loop/ownership.h"
#include "task/wait.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

static const size_t pool_sizes[] = {1, 2, 3, 16};

static void block_until(atomic_int *flag) {
    while (!*flag) usleep(200);
}

static cco_status block(void *flag) {
    block_until(flag);
    return CCO_OK;
}

static cco_status compute(void *flag) {
    while (!*(atomic_int *)flag) continue;
    return CCO_OK;
}

static cco_status tick_then_count(void *flag) {
    for (int i = 0; i < 5; i++) CHECK_OK(cco_delay(CCO_MILLISECOND));
    return count_one(flag);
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

typedef struct {
    int threads;
    long switches;
} pool_threads;

/* The pool's threads and its monitor, and how often they have gone to sleep. */
static pool_threads survey(void) {
    pool_threads found = {0};
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) {
        char line[300];
        snprintf(line, sizeof line, "/proc/self/task/%s/status", task->d_name);
        FILE *status = fopen(line, "r");
        if (!status) continue;
        if (fgets(line, sizeof line, status) && (strstr(line, "cokit-pool") || strstr(line, "cokit-monitor"))) {
            found.threads++;
            while (fgets(line, sizeof line, status)) {
                if (strstr(line, "voluntary_ctxt") == line) found.switches += strtol(strchr(line, ':') + 1, NULL, 10);
            }
        }
        fclose(status);
    }
    closedir(tasks);
    return found;
}

static void wait_until_nothing_wakes(void) {
    for (long before = -1; before != survey().switches;) {
        before = survey().switches;
        CHECK_OK(cco_delay(200 * CCO_MILLISECOND));
    }
}

static atomic_int blocked;

static cco_status count_and_block(void *flag) {
    blocked++;
    return block(flag);
}

COROUTINE_TEST(balanced_spare_threads_are_limited_and_retire_and_then_nothing_wakes) {
    enum { MOST_THREADS = 1 + 64 };
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    cco_coroutine *all[MOST_THREADS + 5];
    for (size_t i = 0; i < COUNT(all); i++) all[i] = launch_on(pool, count_and_block, &flag);
    while (blocked < MOST_THREADS) CHECK_OK(cco_delay(CCO_MILLISECOND));
    CHECK_OK(cco_delay(50 * CCO_MILLISECOND));
    CHECK_EQUAL(blocked, MOST_THREADS);
    flag = 1;
    for (size_t i = 0; i < COUNT(all); i++) finish(all[i]);
    while (survey().threads > 2) CHECK_OK(cco_delay(10 * CCO_MILLISECOND));
    wait_until_nothing_wakes();
    cco_pool_release(pool);
    while (survey().threads > 0) CHECK_OK(cco_delay(CCO_MILLISECOND));
}

static atomic_int steps;

static void last_step(void *counter, void *unused) {
    (void)unused;
    count_one(counter);
}

/* Its worker goes to another thread, which runs the second job and then has nothing left to do. */
static void outlast_the_worker(void *counter, void *unused) {
    (void)unused;
    cco_scheduler *pool = cco_scheduler_of_thread();
    CHECK(pool);
    CHECK_OK(cco_job_submit(pool, last_step, counter, NULL));
    block_until(counter);
    usleep(50000); /* time for a pool that has forgotten this job to end */
    CHECK_OK(cco_job_submit(pool, last_step, counter, NULL));
}

COROUTINE_TEST(balanced_pool_lasts_as_long_as_a_job_that_has_lost_its_worker) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    CHECK_OK(cco_job_submit(pool, outlast_the_worker, &steps, NULL));
    cco_pool_release(pool);
    while (steps < 2) CHECK_OK(cco_delay(CCO_MILLISECOND));
    while (survey().threads > 0) CHECK_OK(cco_delay(CCO_MILLISECOND));
}

/* Out of line, since the caller may have changed threads. */
CCO_NOINLINE static bool has_lost_its_worker(void) {
    cco_thread *thread = cco_this_thread();
    return !cco_loop_is_driven_by(thread->loop, thread);
}

static void lose_the_worker(void) {
    while (!has_lost_its_worker()) usleep(200);
}

static cco_status count_and_compute(void *flag) {
    count_one(flag);
    while (*(atomic_int *)flag < 2) continue;
    return CCO_OK;
}

COROUTINE_TEST(balanced_monitor_sleeps_beside_a_long_computation) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    cco_coroutine *hog = launch_on(pool, count_and_compute, &flag);
    while (flag < 1) CHECK_OK(cco_delay(CCO_MILLISECOND));
    wait_until_nothing_wakes();
    finish(launch_on(pool, tick_then_count, &flag));
    finish(hog);
    cco_pool_release(pool);
}

static cco_status check_in_slowly_then_quickly(void *unused) {
    (void)unused;
    lose_the_worker();
    pid_t thread = gettid();
    for (int budgets = 0; budgets < 3; budgets++) {
        for (int i = 0; i <= CCO_BUDGET; i++) {
            usleep(50); /* so that a budget lasts many ticks of the coarse clock */
            CHECK_OK(cco_checkpoint());
        }
        CHECK_EQUAL(gettid(), thread);
    }
    while (has_lost_its_worker()) CHECK_OK(cco_checkpoint());
    return CCO_OK;
}

COROUTINE_TEST(balanced_coroutine_keeps_its_own_thread_only_while_it_is_slow) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    finish(launch_on(pool, check_in_slowly_then_quickly, NULL));
    cco_pool_release(pool);
}

static cco_status check_in_slowly(void *flag) {
    while (!*(atomic_int *)flag) {
        usleep(50); /* so that a budget lasts many ticks of the coarse clock */
        CHECK_OK(cco_checkpoint());
    }
    return CCO_OK;
}

static void lose_the_worker_and_check_in(void *flag, cco_status status) {
    CHECK_OK(status);
    lose_the_worker();
    check_in_slowly(flag);
}

static cco_status launch_a_slow_child_at_once(void *unused) {
    (void)unused;
    atomic_int flag = 0;
    cco_launch_options options = {.entry = lose_the_worker_and_check_in, .context = &flag, .site = {__FILE__, 0}};
    cco_coroutine *child = cco_coroutine_create(&options, NULL);
    cco_coroutine_retain(child);
    cco_coroutine_start(child, NULL, CCO_START_AT_ONCE);
    flag = 1;
    finish(child);
    return CCO_OK;
}

COROUTINE_TEST(balanced_coroutine_gives_its_thread_back_to_the_one_that_launched_it_at_once) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    finish(launch_on(pool, launch_a_slow_child_at_once, NULL));
    cco_pool_release(pool);
}

static atomic_int checking_in;

static cco_status count_and_check_in(void *flag) {
    checking_in++;
    return check_in_slowly(flag);
}

COROUTINE_TEST(balanced_coroutines_that_could_yield_do_not_keep_every_spare_thread) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    cco_coroutine *all[70];
    for (size_t i = 0; i < COUNT(all); i++) all[i] = launch_on(pool, count_and_check_in, &flag);
    while (checking_in < (int)COUNT(all)) CHECK_OK(cco_delay(CCO_MILLISECOND));
    /* With none left, the first of these would hold the worker for good. */
    atomic_int release = 0;
    cco_coroutine *blocker = launch_on(pool, block, &release);
    finish(launch_on(pool, tick_then_count, &release));
    finish(blocker);
    flag = 1;
    for (size_t i = 0; i < COUNT(all); i++) finish(all[i]);
    cco_pool_release(pool);
}

typedef enum { A_STRAY, A_WORKER, ANOTHER_POOLS_STRAY } poster;

/* Returns how many posts it takes to wake a loop that dozes. No thread sleeps on the loop: it only says so. */
static int posts_to_end_a_doze(poster who, bool pokes_after_the_first) {
    cco_loop dozer, own;
    cco_loop_init(&dozer);
    cco_loop_init(&own);
    dozer.scheduler = cco_pool_shared();
    own.scheduler = who == ANOTHER_POOLS_STRAY ? NULL : dozer.scheduler;
    cco_outer_loop outer = cco_loop_enter(&own);
    if (who != A_WORKER) own.owner = NULL;
    dozer.is_dozing = true;
    dozer.asleep = 1;
    cco_waiter waiters[3] = {0};
    int posts = 0;
    while (dozer.asleep && posts < (int)COUNT(waiters)) {
        cco_loop_post(&dozer, &waiters[posts++]);
        CHECK(dozer.has_news);
        if (pokes_after_the_first) cco_loop_poke(&dozer);
    }
    cco_loop_leave(outer);
    cco_loop_destroy(&own);
    cco_loop_destroy(&dozer);
    return posts;
}

TEST(doze_outlasts_only_the_first_post_of_its_own_pools_stray) {
    CHECK_EQUAL(posts_to_end_a_doze(A_STRAY, false), 2);
    CHECK_EQUAL(posts_to_end_a_doze(A_STRAY, true), 1);
    CHECK_EQUAL(posts_to_end_a_doze(A_WORKER, false), 1);
    CHECK_EQUAL(posts_to_end_a_doze(ANOTHER_POOLS_STRAY, false), 1);
}

/* Returns whether a loop whose stream trickles goes into a doze, when it has just made so many calls. */
static bool dozes_after(cco_loop *loop, uint32_t calls) {
    loop->is_trickled = cco_this_thread()->is_ahead = true;
    bool has_dozed = cco_loop_doze(loop, calls);
    loop->dozes.was_whole = has_dozed; /* as if a post had come meanwhile */
    return has_dozed;
}

TEST(loop_stops_dozing_when_a_doze_gathers_no_batch) {
    cco_loop loop;
    cco_loop_init(&loop);
    CHECK(dozes_after(&loop, 20));
    CHECK(dozes_after(&loop, 600));
    CHECK(dozes_after(&loop, 40));
    CHECK(!dozes_after(&loop, 21));
    loop.dozes.not_before = cco_clock();
    CHECK(dozes_after(&loop, 20));
    cco_loop_destroy(&loop);
}

typedef struct {
    cco_channel *numbers;
    atomic_int received;
} trickle;

static cco_status receive_in_order(void *context) {
    trickle *stream = context;
    for (int number; cco_channel_receive(stream->numbers, &number) == CCO_OK;) CHECK_EQUAL(number, stream->received++);
    return CCO_OK;
}

/* Its last numbers find the receiver's worker dozing, and it does not wait afterwards: the doze must end by itself. */
static cco_status trickle_into_dozes(void *unused) {
    (void)unused;
    trickle stream = {cco_channel_create(sizeof(int), 1000), 0};
    cco_coroutine *receiver = launch_on(NULL, receive_in_order, &stream);
    cco_loop *loop = cco_this_thread()->loop;
    int sent = 0;
    for (int sent_to_dozer = 0; sent_to_dozer < 5; sent++) {
        lose_the_worker();
        usleep(50);
        sent_to_dozer += loop->is_dozing;
        CHECK_OK(cco_channel_send(stream.numbers, &sent));
    }
    while (stream.received < sent) continue;
    cco_channel_close(stream.numbers);
    finish(receiver);
    cco_channel_release(stream.numbers);
    return CCO_OK;
}

COROUTINE_TEST(balanced_trickle_from_a_computation_arrives_whole_through_dozes) {
    if (cco_cpu_count() == 1) skip("with one CPU a loop expects no posts");
    cco_scheduler *pool = cco_pool_create_balanced(1);
    finish(launch_on(pool, trickle_into_dozes, NULL));
    cco_pool_release(pool);
}
