/* A deadline is a region that a timer cancels. */
#include "host/sync.h"
#include "task/scope.h"
#include "task/tree.h"
#include "task/wait.h"

typedef struct {
    cco_region region;
    cco_timer timer;
    bool timed;
    bool expired; /* written when the timer fires, read once it is stopped */
    _Atomic(char *) explanation;
} deadline;

static void expire(cco_timer *timer, cco_queue *claimed) {
    deadline *limit = CCO_CONTAINER(timer, deadline, timer);
    limit->expired = true;
    cco_region_mark(&limit->region, false, claimed);
}

cco_status cco_deadline_enter(cco_frame *frame, int64_t nanoseconds) {
    deadline *limit = CCO_FRAME_AS(deadline, frame);
    cco_region_enter(&limit->region, CCO_REGION_DEADLINE);
    limit->expired = nanoseconds <= 0;
    limit->timed = false;
    atomic_init(&limit->explanation, NULL);
    if (limit->expired) {
        cco_region_cancel(&limit->region);
        return CCO_OK;
    }
    cco_thread *thread = cco_this_thread();
    int64_t due = cco_timer_due(thread, nanoseconds);
    if (due == CCO_NEVER) return CCO_OK;
    cco_status status = cco_timer_start(&limit->timer, thread, due, expire);
    limit->timed = status == CCO_OK;
    if (!limit->timed) cco_region_leave(&limit->region);
    return status;
}

cco_status cco_deadline_leave(cco_frame *frame, cco_status body) {
    deadline *limit = CCO_FRAME_AS(deadline, frame);
    cco_thread *thread = cco_this_thread();
    if (limit->timed) cco_timer_stop(&limit->timer, thread);
    cco_region_leave(&limit->region);
    char *explanation = CCO_LOAD(limit->explanation, acquire);
    if (CCO_LIKELY(!limit->expired) || body != CCO_CANCELLED || cco_region_is_cancelled(thread->fiber->region)) {
        if (CCO_UNLIKELY(explanation)) free(explanation);
        return body;
    }
    return explanation ? cco_refuse_with_text(CCO_TIMED_OUT, explanation) : cco_refuse(CCO_TIMED_OUT, NULL);
}

static bool explain(cco_region *region, void *text) {
    if (region->kind == CCO_REGION_DEADLINE && cco_region_is_cancelled(region)) {
        char *copy = cco_checked(strdup(text));
        char *none = NULL;
        deadline *limit = CCO_CONTAINER(region, deadline, region);
        if (!atomic_compare_exchange_strong(&limit->explanation, &none, copy)) free(copy);
    }
    return region->kind == CCO_REGION_SHIELD;
}

void cco_deadline_explain(const char *text) { cco_find_enclosing(explain, (void *)text); }

cco_status cco_timeout(int64_t nanoseconds, cco_body body, void *argument) {
    cco_frame frame;
    cco_status status = cco_deadline_enter(&frame, nanoseconds);
    return status == CCO_OK ? cco_deadline_leave(&frame, body(argument)) : status;
}
