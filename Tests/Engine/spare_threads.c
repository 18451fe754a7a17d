/* A balanced pool's spare threads: who takes one, how many there are, and when they rest. */
#include "holding.h"
#include "sched/pool.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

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

static atomic_int under_way, most_under_way;

static cco_status compute_until(void *flag) {
    int count = ++under_way;
    if (count > most_under_way) most_under_way = count;
    while (!*(atomic_int *)flag) continue;
    under_way--;
    return CCO_OK;
}

static cco_status launch_computations_and_tick(void *flag) {
    cco_coroutine *all[100];
    for (size_t i = 0; i < COUNT(all); i++) all[i] = launch_on(NULL, compute_until, flag);
    int64_t start = cco_clock();
    while (under_way < 3) CHECK_OK(cco_delay(CCO_MILLISECOND)); /* more than the CPUs start, in the end */
    for (int i = 0; i < 20; i++) finish(launch_on(NULL, tick_then_count, &steps));
    /* Four more start within a quarter of a second, and then one a second. */
    CHECK(most_under_way <= 6 + (cco_clock() - start) / CCO_SECOND);
    count_one(flag);
    for (size_t i = 0; i < COUNT(all); i++) finish(all[i]);
    return CCO_OK;
}

COROUTINE_TEST(balanced_backlog_of_computations_takes_few_threads_and_holds_up_no_timer_or_later_launch) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    finish(launch_on(pool, launch_computations_and_tick, &flag));
    cco_pool_release(pool);
}

static cco_status compute_then_block(void *flag) {
    while (!has_lost_its_worker()) continue;
    return count_and_block(flag);
}

/* Otherwise a backlog of these would start at one a second. */
COROUTINE_TEST(balanced_computation_that_blocks_gives_up_its_place) {
    cco_scheduler *pool = cco_pool_create_balanced(1);
    atomic_int flag = 0;
    cco_coroutine *all[8];
    for (size_t i = 0; i < COUNT(all); i++) all[i] = launch_on(pool, compute_then_block, &flag);
    while (blocked < (int)COUNT(all)) CHECK_OK(cco_delay(CCO_MILLISECOND));
    while (((cco_pool *)pool)->computing > 1) CHECK_OK(cco_delay(CCO_MILLISECOND));
    flag = 1;
    for (size_t i = 0; i < COUNT(all); i++) finish(all[i]);
    cco_pool_release(pool);
}

static cco_status note_thread_then(void *thread) {
    *(cco_thread * _Atomic *)thread = cco_this_thread();
    while (steps == 0) continue;
    while (steps == 1) usleep(100000);
    return CCO_OK;
}

COROUTINE_TEST(thread_that_computes_is_told_from_one_that_is_blocked) {
    if (getenv("COKIT_IS_EMULATED")) skip("the emulator's own locks block a thread that computes");
    cco_scheduler *pool = cco_pool_create(1);
    cco_thread *_Atomic thread = NULL;
    cco_coroutine *subject = launch_on(pool, note_thread_then, &thread);
    while (!thread) CHECK_OK(cco_delay(CCO_MILLISECOND));
    /* With one CPU for both, the subject has none whenever it is asked about. */
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && sched_setaffinity(thread->tid, sizeof one, &one) == 0);
    while (cco_thread_is_blocked(thread)) continue; /* a page fault may block it for a moment */
    steps = 1;
    while (!cco_thread_is_blocked(thread)) CHECK_OK(cco_delay(CCO_MILLISECOND));
    steps = 2;
    finish(subject);
    cco_pool_release(pool);
}

static _Thread_local int thread_local_word;

static cco_status note_thread_local(void *address) {
    *(int **)address = &thread_local_word;
    steps++;
    while (steps < 12) usleep(200);
    return CCO_OK;
}

/* More threads than the C library would keep the stacks of. */
COROUTINE_TEST(thread_locals_can_still_be_read_after_their_thread_has_exited) {
    int *addresses[12];
    cco_scheduler *pool = cco_pool_create(COUNT(addresses));
    cco_coroutine *all[COUNT(addresses)];
    for (size_t i = 0; i < COUNT(all); i++) all[i] = launch_on(pool, note_thread_local, &addresses[i]);
    for (size_t i = 0; i < COUNT(all); i++) finish(all[i]);
    cco_pool_release(pool);
    while (survey().threads > 0) CHECK_OK(cco_delay(CCO_MILLISECOND));
    for (size_t i = 0; i < COUNT(all); i++) CHECK_EQUAL(*(volatile int *)addresses[i], 0);
}
