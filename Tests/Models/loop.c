/* A loop's sleep (loop/loop.c). Two threads post to it. It must get both posts, and then it is destroyed while they may
 * still be ringing. */
#include "loop/loop.h"
#include "support/stand_ins.h"

enum { POSTS = 2 };

static cco_loop loop;
static cco_waiter waiters[POSTS];

static void drive(void *unused) {
    (void)unused;
    cco_outer_loop outer = cco_loop_enter(&loop);
    for (int count = 0; count < POSTS;) {
        cco_loop_collect(&loop);
        CCO_STORE(loop.rounds, 0, relaxed); /* or no two rounds would be the same state */
        if (!loop.ready.first) cco_loop_sleep(&loop, CCO_NEVER);
        while (cco_queue_pop(&loop.ready)) count++;
    }
    cco_loop_leave(outer);
    cco_loop_destroy(&loop);
    model_descriptors = -1; /* as freeing it would */
}

static void post(void *waiter) { cco_loop_post(&loop, waiter); }

static void open_epoll_and_post(void *waiter) {
    cco_status status = cco_loop_open_epoll(&loop);
    assert(status == CCO_OK);
    post(waiter);
}

static void set_up(void (*first_poster)(void *)) {
    cco_loop_init(&loop);
    model_spawn(drive, NULL);
    model_spawn(first_poster, &waiters[0]);
    model_spawn(post, &waiters[1]);
    check_declare_lock(&loop.lock);
}

static void on_futex(void) { set_up(post); }

static void on_epoll(void) {
    set_up(post);
    cco_loop_open_epoll(&loop);
    cco_loop_take_inbox(&loop);
}

static void from_futex_to_epoll(void) { set_up(open_epoll_and_post); }

const check_scenario check_scenarios[] = {{"on-futex", on_futex, NULL},
                                          {"on-epoll", on_epoll, NULL},
                                          {"from-futex-to-epoll", from_futex_to_epoll, NULL},
                                          {0}};
