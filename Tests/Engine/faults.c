/* When the system refuses, the caller gets an error that names the cause, and the runtime goes on. */
#include "base/base.h"
#include "base/clock.h"
#include "harness.h"
#include "injection.h"
#include "task/latch.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CHECK_REFUSED(call, cause)                                                                                     \
    do {                                                                                                               \
        CHECK_STATUS(call, CCO_OUT_OF_RESOURCES);                                                                      \
        CHECK_CONTAINS(cco_take_reason(), cause);                                                                      \
    } while (0)

static int ends[2];

static cco_status write_soon(void *unused) {
    (void)unused;
    CHECK_OK(cco_delay(20 * CCO_MILLISECOND));
    CHECK_EQUAL(write(ends[1], "x", 1), 1);
    return CCO_OK;
}

/* Waits on an empty pipe until a delay has passed. */
static void wait_for_a_byte(void) {
    int64_t start = cco_clock();
    cco_release(cco_launch(NULL, write_soon, NULL));
    CHECK_OK(cco_wait_descriptor(ends[0], CCO_READ));
    CHECK(cco_clock() - start >= 20 * CCO_MILLISECOND);
    CHECK_EQUAL(read(ends[0], &(char){0}, 1), 1);
}

TEST(with_no_memory_for_a_stack_no_body_runs) {
    atomic_int runs = 0;
    cco_generator *generator = cco_sequence(count_one, &runs);
    mappings_fail = true;
    CHECK_REFUSED(cco_run(count_one, &runs), "no memory could be mapped for a stack");
    CHECK_REFUSED(cco_next(generator, &(void *){NULL}), "no memory could be mapped for a stack");
    mappings_fail = false;
    cco_generator_release(generator);
    CHECK_OK(cco_run(count_one, &runs));
    CHECK_EQUAL(runs, 1);
}

COROUTINE_TEST(coroutine_with_no_stack_ends_and_the_others_go_on) {
    cco_scheduler *schedulers[] = {NULL, cco_pool_shared()};
    CHECK_OK(try_to_start(cco_pool_shared(), 0, NULL)); /* its threads need mappings too */
    const char *reason;
    for (size_t i = 0; i < COUNT(schedulers); i++) {
        size_t unused_size = (size_t)2 << 20 << i;
        mappings_fail = true;
        CHECK_STATUS(try_to_start(schedulers[i], unused_size, &reason), CCO_OUT_OF_RESOURCES);
        CHECK_CONTAINS(reason, "stack");
        mappings_fail = false;
        CHECK_OK(try_to_start(schedulers[i], unused_size, NULL));
    }
    CHECK_STATUS(try_to_start(NULL, SIZE_MAX, &reason), CCO_OUT_OF_RESOURCES);
    CHECK_CONTAINS(reason, "cannot be larger");
}

/* The loop needs two descriptors. With one left, it must give that back. */
COROUTINE_TEST(with_no_descriptors_left_only_a_wait_for_one_fails) {
    CHECK(pipe(ends) == 0);
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, before.rlim_max}) == 0);
    int last = -1;
    for (int copy; (copy = dup(ends[0])) >= 0;) last = copy;
    CHECK_REFUSED(cco_wait_descriptor(ends[0], CCO_READ), "ulimit -n");
    CHECK_OK(cco_delay(CCO_MILLISECOND));
    CHECK_OK(try_to_start(cco_pool_shared(), 0, NULL));
    close(last);
    CHECK_REFUSED(cco_wait_descriptor(ends[0], CCO_READ), "ulimit -n");
    CHECK_EQUAL(dup(ends[0]), last);
    setrlimit(RLIMIT_NOFILE, &before);
    wait_for_a_byte();
}

static atomic_int interruptions;

static void count_interruption(int number) { interruptions += number == SIGUSR1; }

static void *pester(void *victim) {
    while (pthread_kill(*(pthread_t *)victim, SIGUSR1) == 0) usleep(200);
    return NULL;
}

/* A loop sleeps on a futex until it has a descriptor, and then in epoll. */
COROUTINE_TEST(signals_neither_end_a_wait_nor_lose_it) {
    static pthread_t victim;
    victim = pthread_self();
    CHECK(pipe(ends) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_interruption}, NULL);
    CHECK(pthread_create(&(pthread_t){0}, NULL, pester, &victim) == 0);
    while (interruptions < 20) {
        int64_t start = cco_clock();
        CHECK_OK(cco_delay(10 * CCO_MILLISECOND));
        CHECK(cco_clock() - start >= 10 * CCO_MILLISECOND);
    }
    for (interruptions = 0; interruptions < 20;) wait_for_a_byte();
}

static void open_latch(void *latch) { cco_latch_open(latch); }

COROUTINE_TEST(pool_with_no_thread_refuses_and_with_one_of_four_works) {
    cco_scheduler *pool = cco_pool_create(4);
    const char *reason;
    cco_frame frame;
    threads_left = 0;
    CHECK_STATUS(try_to_start(pool, 0, &reason), CCO_OUT_OF_RESOURCES);
    CHECK_CONTAINS(reason, "a thread could not be started");
    CHECK_REFUSED(cco_visit_enter(&frame, pool), "a thread could not be started");
    threads_left = 2; /* the monitor, and one worker */
    for (int i = 0; i < 8; i++) CHECK_OK(try_to_start(pool, 0, NULL));
    threads_left = 9;
    CHECK_OK(try_to_start(pool, 0, NULL));
    CHECK_EQUAL(threads_left, 6);
    cco_pool_release(pool);
}

COROUTINE_TEST(blocking_work_with_no_thread_is_refused) {
    cco_latch *done = cco_latch_begin(&(cco_latch_room){0});
    threads_left = 0;
    CHECK_REFUSED(cco_blocking_submit(CCO_LANE_USER, open_latch, done), "a thread could not be started");
    threads_left = 1;
    CHECK_OK(cco_blocking_submit(CCO_LANE_USER, open_latch, done));
    CHECK_OK(cco_latch_wait(done));
    cco_latch_end(done);
}

TEST(deadline_with_no_thread_to_keep_it_is_refused) {
    atomic_int runs = 0;
    threads_left = 0;
    CHECK_REFUSED(cco_timeout(CCO_SECOND, count_one, &runs), "a thread could not be started");
    threads_left = 1;
    CHECK_OK(cco_timeout(CCO_SECOND, count_one, &runs));
    CHECK_EQUAL(runs, 1);
}

COROUTINE_TEST(timers_and_descriptors_work_without_epoll_pwait2) {
    CHECK(pipe(ends) == 0);
    missing_call = SYS_epoll_pwait2;
    while (refused_calls == 0) wait_for_a_byte();
}
