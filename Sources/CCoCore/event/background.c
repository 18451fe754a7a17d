#include "event/background.h"
#include "core/wait.h"

#include <pthread.h>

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
        CCO_STORE(is_running, cco_spawn_thread("cokit-events", serve, NULL) == CCO_OK, release);
    }
    pthread_mutex_unlock(&starting);
    return CCO_LOAD(is_running, acquire);
}

static void do_chore(cco_waiter *waiter) { CCO_CONTAINER(waiter, cco_chore, waiter)->work(); }

static void chore_is_due(cco_timer *timer, cco_queue *claimed) {
    cco_queue_push(claimed, &CCO_CONTAINER(timer, cco_chore, timer)->waiter);
}

cco_loop *cco_loop_serving(cco_coroutine *coroutine) {
    if (coroutine && coroutine->waiter.loop) return coroutine->waiter.loop;
    return CCO_LOAD(is_running, acquire) || start() ? &background : NULL;
}

cco_status cco_chore_schedule(cco_chore *chore, int64_t delay) {
    cco_loop *loop = cco_loop_serving(NULL);
    if (!loop) {
        cco_take_reason();
        return CCO_OUT_OF_RESOURCES;
    }
    chore->waiter.wake = do_chore;
    cco_timer_start_on(&chore->timer, loop, cco_clock() + delay, chore_is_due);
    return CCO_OK;
}
