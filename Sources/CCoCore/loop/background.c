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

typedef struct {
    cco_waiter waiter; /* first; through it the call is made after the timers' lock is released */
    cco_timer timer;
    cco_action action;
    void *context;
} delayed_call;

static void make_call(cco_waiter *waiter) {
    delayed_call *call = (delayed_call *)waiter;
    call->action(call->context);
    free(call);
}

static void call_is_due(cco_timer *timer, cco_queue *claimed) {
    cco_queue_push(claimed, &CCO_CONTAINER(timer, delayed_call, timer)->waiter);
}

void cco_background_call_after(int64_t delay, cco_action action, void *context) {
    int64_t due;
    if (__builtin_add_overflow(cco_clock(), delay, &due)) due = CCO_NEVER;
    delayed_call *call = cco_checked(malloc(sizeof *call));
    *call = (delayed_call){.waiter.wake = make_call, .action = action, .context = context};
    cco_timer_start_on(&call->timer, &background, due, call_is_due);
}

void cco_stacks_trim_later(cco_action trim) {
    static char unused; /* an action's context may not be NULL */
    if (cco_background_loop()) return cco_background_call_after(TRIM_DELAY, trim, &unused);
    cco_take_reason();
    trim(&unused);
}
