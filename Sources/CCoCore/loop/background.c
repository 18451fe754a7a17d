#include "fiber/stack.h"
#include "loop/loop.h"

#include <pthread.h>

/* How long free stacks keep their pages, so that the next wave of coroutines finds them warm. Guessed. */
#define TRIM_DELAY (200 * CCO_MILLISECOND)

static cco_loop background;
static _Atomic bool is_running;

static void *serve(void *unused) {
    cco_loop_enter(&background);
    for (;;) {
        cco_loop_collect(&background);
        cco_loop_sleep(&background, CCO_NEVER);
    }
    return unused;
}

static bool start(void) {
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&starting);
    if (!CCO_LOAD(is_running, relaxed)) {
        cco_loop_init(&background);
        CCO_STORE(is_running, cco_spawn_thread("cokit-events", NULL, serve, NULL) == CCO_OK, release);
    }
    pthread_mutex_unlock(&starting);
    return CCO_LOAD(is_running, acquire);
}

cco_loop *cco_background_loop(void) { return CCO_LOAD(is_running, acquire) || start() ? &background : NULL; }

static void trim_stacks(cco_waiter *unused) {
    (void)unused;
    cco_stacks_trim();
}

/* Through a waiter, so that the work is done after the timers' lock is released. */
static void trim_is_due(cco_timer *unused, cco_queue *claimed) {
    static cco_waiter trimmer = {.wake = trim_stacks};
    (void)unused;
    cco_queue_push(claimed, &trimmer);
}

/* The stacks do not call it again until the trim has begun, so one timer is enough. */
void cco_stacks_trim_later(void) {
    static cco_timer timer;
    cco_loop *loop = cco_background_loop();
    if (loop) {
        cco_timer_start_on(&timer, loop, cco_clock() + TRIM_DELAY, trim_is_due);
    } else {
        cco_take_reason();
        cco_stacks_trim();
    }
}
