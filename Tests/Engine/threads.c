/* Pools, schedulers that do not pin, and the races between threads. */
#include "harness.h"
#include "injection.h"
#include "sync/channel.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WORKERS = 4, ELEMENTS = 20000 };

static void resume(void *coroutine) { cco_coroutine_resume(coroutine); }

static void submit_to_any_thread(void *unused, cco_coroutine *coroutine) {
    (void)unused;
    CHECK_OK(cco_blocking_submit(CCO_LANE_USER, resume, coroutine));
}

/* An executor releases its object through Swift, which is not linked. */
void swift_release(void *object) { (void)object; }

static cco_scheduler *create_roaming_scheduler(void) {
    static char identity;
    return cco_executor_create(submit_to_any_thread, &identity, &identity);
}

static cco_status note_thread(void *thread) {
    *(pid_t *)thread = gettid();
    return CCO_OK;
}

static cco_status join_coroutine(void *coroutine) { return cco_join(coroutine); }

TEST(launch_outside_a_coroutine_runs_on_the_shared_pool) {
    pid_t thread = 0;
    cco_coroutine *coroutine = cco_launch(NULL, note_thread, &thread);
    CHECK_OK(cco_run(join_coroutine, coroutine));
    CHECK(thread != 0 && thread != gettid());
    cco_release(coroutine);
}

static cco_status hold_the_thread_until_all_arrive(void *arrivals) {
    count_one(arrivals);
    while (*(atomic_int *)arrivals < WORKERS) usleep(100);
    return CCO_OK;
}

static cco_status fork_the_others(void *arrivals) {
    for (int i = 1; i < WORKERS; i++) cco_release(launch_on(NULL, hold_the_thread_until_all_arrive, arrivals));
    return hold_the_thread_until_all_arrive(arrivals);
}

COROUTINE_TEST(idle_workers_take_what_a_blocked_worker_launched) {
    cco_scheduler *pool = cco_pool_create(WORKERS);
    static atomic_int arrivals[50];
    for (size_t i = 0; i < COUNT(arrivals); i++) finish(launch_on(pool, fork_the_others, &arrivals[i]));
    cco_pool_release(pool);
}

static cco_status wander_and_return(void *elsewhere) {
    pid_t home = gettid();
    for (int i = 0; i < 50; i++) {
        cco_frame frame;
        CHECK_OK(cco_visit_enter(&frame, elsewhere));
        CHECK_OK(cco_delay(1000));
        CHECK(gettid() != home);
        cco_visit_leave(&frame);
        CHECK_OK(cco_delay(1000));
        CHECK_EQUAL(gettid(), home);
    }
    return CCO_OK;
}

COROUTINE_TEST(pool_coroutine_returns_to_the_thread_that_it_left) {
    cco_scheduler *pool = cco_pool_create(WORKERS);
    cco_scheduler *roaming = create_roaming_scheduler();
    cco_coroutine *wanderers[2 * WORKERS];
    for (size_t i = 0; i < COUNT(wanderers); i++) wanderers[i] = launch_on(pool, wander_and_return, roaming);
    for (size_t i = 0; i < COUNT(wanderers); i++) finish(wanderers[i]);
    cco_executor_release(roaming);
    cco_pool_release(pool);
}

COROUTINE_TEST(released_pool_lives_until_its_last_coroutine_ends) {
    cco_scheduler *pool = cco_pool_create(1);
    cco_promise *gate = cco_promise_create();
    pid_t worker = 0;
    finish(launch_on(pool, note_thread, &worker));
    cco_coroutine *last = launch_on(pool, await_promise, gate);
    cco_pool_release(pool);
    CHECK_OK(cco_delay(5 * CCO_MILLISECOND));
    CHECK(tgkill(getpid(), worker, 0) == 0);
    cco_promise_fulfill(gate, NULL);
    finish(last);
    while (tgkill(getpid(), worker, 0) == 0) CHECK_OK(cco_delay(CCO_MILLISECOND));
    cco_promise_release(gate);
}

static atomic_int arrivals[ELEMENTS];
static atomic_int next_element;

typedef struct {
    cco_channel *channel;
    int element;
} attempt;

static cco_status send_once(void *one) {
    return cco_channel_send(((attempt *)one)->channel, &((attempt *)one)->element);
}

static cco_status receive_once(void *channel) {
    int element;
    cco_status status = cco_channel_receive(channel, &element);
    if (status == CCO_OK) arrivals[element]++;
    return status;
}

/* Deadlines of up to 16 µs land before, during and after the meeting. */
static cco_status persist(cco_body call, void *argument) {
    cco_status status = CCO_TIMED_OUT;
    while (status == CCO_TIMED_OUT) status = cco_timeout(1 + random() % 16000, call, argument);
    return status;
}

static cco_status produce(void *channel) {
    for (int element; (element = next_element++) < ELEMENTS;)
        CHECK_OK(persist(send_once, &(attempt){channel, element}));
    return CCO_OK;
}

static cco_status consume(void *channel) {
    while (persist(receive_once, channel) == CCO_OK) continue;
    return CCO_OK;
}

COROUTINE_TEST(every_element_arrives_once_while_deadlines_race_with_delivery) {
    cco_scheduler *schedulers[] = {NULL, cco_pool_create(2), create_roaming_scheduler()};
    cco_channel *channel = cco_channel_create(sizeof(int), 0);
    cco_coroutine *producers[COUNT(schedulers)];
    cco_coroutine *consumers[COUNT(schedulers)];
    for (size_t i = 0; i < COUNT(schedulers); i++) {
        producers[i] = launch_on(schedulers[i], produce, channel);
        consumers[i] = launch_on(schedulers[i], consume, channel);
    }
    for (size_t i = 0; i < COUNT(schedulers); i++) finish(producers[i]);
    cco_channel_close(channel);
    for (size_t i = 0; i < COUNT(schedulers); i++) finish(consumers[i]);
    for (int i = 0; i < ELEMENTS; i++) CHECK_EQUAL(arrivals[i], 1);
    cco_channel_release(channel);
    cco_pool_release(schedulers[1]);
    cco_executor_release(schedulers[2]);
}

static cco_status receive_in_order(void *channel) {
    for (int expected = 0, element; expected < ELEMENTS; expected++) {
        CHECK_OK(cco_channel_receive(channel, &element));
        CHECK_EQUAL(element, expected);
    }
    return CCO_OK;
}

/* The send succeeds the moment that the receiver has signed up, which is before its switch has finished. */
COROUTINE_TEST(wake_that_overtakes_the_park_is_neither_lost_nor_doubled) {
    cco_scheduler *roaming = create_roaming_scheduler();
    cco_channel *channel = cco_channel_create(sizeof(int), 0);
    cco_coroutine *receiver = launch_on(roaming, receive_in_order, channel);
    for (int element = 0; element < ELEMENTS; element++) {
        for (int tries = 1; cco_channel_try_send(channel, &element) != CCO_OK; tries++) {
            if (tries % 4096 == 0) usleep(1); /* the receiver may need this CPU */
        }
    }
    finish(receiver);
    cco_channel_release(channel);
    cco_executor_release(roaming);
}

static void *pass_counts(void *channel) {
    for (int i = 0, count; i < 10 * ELEMENTS; i++) {
        while (cco_channel_try_receive(channel, &count) != CCO_OK) sched_yield();
        CHECK_OK(cco_channel_try_send(channel, &(int){count + 1}));
    }
    return NULL;
}

TEST(lock_stays_exclusive_as_its_bias_is_taken_away) {
    cco_channel *channel = cco_channel_create(sizeof(int), 1);
    int count = 0;
    CHECK_OK(cco_channel_try_send(channel, &count));
    pass_counts(channel);
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT(threads); i++) CHECK(pthread_create(&threads[i], NULL, pass_counts, channel) == 0);
    for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
    CHECK_OK(cco_channel_try_receive(channel, &count));
    CHECK_EQUAL(count, 30 * ELEMENTS);
    long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    CHECK_EQUAL(barriers > 0,
                !is_forced("atomic-locks") && commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    cco_channel_release(channel);
}

static atomic_int has_started;

static cco_status hold_the_thread_until_started(void *unused) {
    (void)unused;
    while (!has_started) usleep(50);
    return CCO_OK;
}

static cco_status await_then_hold(void *gate) {
    CHECK_OK(await_promise(gate));
    return hold_the_thread_until_started(NULL);
}

static cco_status wake_fork_and_hold(void *gate) {
    cco_promise_fulfill(gate, NULL);
    cco_release(launch_on(NULL, count_one, &has_started));
    return hold_the_thread_until_started(NULL);
}

static cco_status sleep_then_wake_fork_and_hold(void *gate) {
    CHECK_OK(cco_delay(2 * CCO_MILLISECOND)); /* so that the other workers are asleep */
    return wake_fork_and_hold(gate);
}

/* The worker that is woken to steal has just been given work of its own, so the third must be woken too. */
COROUTINE_TEST(launch_behind_a_stall_is_stolen_though_the_first_thief_is_kept_busy) {
    for (int round = 0; round < 50; round++) {
        cco_scheduler *pool = cco_pool_create(3);
        cco_promise *gate = cco_promise_create();
        has_started = 0;
        cco_coroutine *holder = launch_on(pool, await_then_hold, gate);
        finish(launch_on(pool, sleep_then_wake_fork_and_hold, gate));
        finish(holder);
        cco_promise_release(gate);
        cco_pool_release(pool);
    }
}
