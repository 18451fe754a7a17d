/* The short sleep in which a loop lets a slow stream gather while every CPU is taken. */
#include "base/cpu_count.h"
#include "holding.h"
#include "loop/ownership.h"

#include <unistd.h>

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
