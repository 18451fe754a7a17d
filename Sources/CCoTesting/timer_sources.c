/* DispatchSources, and the calls that sources share with queues.
 *
 * A timer that a run makes is simulated until that run ends. The real one is activated and cancelled in step with it,
 * so that it can be released, but is given no time and no handlers. Any other source is real. */
#include "queues.h"

void *dispatch_source_create(const void *type, uintptr_t handle, uintptr_t mask, void *queue);
void dispatch_source_set_timer(void *source, uint64_t start, uint64_t interval, uint64_t leeway);
void dispatch_source_set_event_handler(void *source, void *block);
void dispatch_source_set_cancel_handler(void *source, void *block);
void dispatch_source_cancel(void *source);
uintptr_t dispatch_source_get_data(void *source);
void dispatch_activate(void *object);
void *dispatch_queue_attr_make_initially_inactive(void *attributes);
void *dispatch_queue_create_with_target(const char *label, void *attributes, void *target);
extern const char timer_type __asm__("_dispatch_source_type_timer");

typedef struct cct_timer_source {
    cct_run *run;
    void *source; /* NULL once it has been released */
    void *queue;  /* retained */
    cct_block *handler, *cancel_handler;
    cct_alarm *alarm;
    int64_t due, interval;
    unsigned suspensions; /* one for being inactive */
    bool is_active, is_cancelled, is_queued;
    uintptr_t pending, delivered; /* firings */
    LIST_ENTRY(cct_timer_source) link;
} timer_source; /* freed with its run */

static timer_source *find(void *source, const void *caller) {
    cct_thread *thread = cct_dispatching_thread(caller);
    timer_source *timer = thread ? LIST_FIRST(&thread->run->timer_sources) : NULL;
    while (timer && timer->source != source) timer = LIST_NEXT(timer, link);
    return timer;
}

static void set_block(cct_block **slot, void *block) {
    cct_block *earlier = *slot;
    *slot = block ? cct_copy_block(block) : NULL;
    cct_release_block(earlier);
}

/* A copy is called, since the handler may replace itself. */
static void call(cct_block *handler) {
    if (!handler) return;
    cct_block *copy = cct_copy_block(handler);
    copy->invoke(copy);
    cct_release_block(copy);
}

static void queue_handler(timer_source *timer);

static void handle(void *context) {
    timer_source *timer = context;
    if (timer->suspensions == 0 && timer->is_cancelled) {
        call(timer->cancel_handler);
        set_block(&timer->cancel_handler, NULL);
        set_block(&timer->handler, NULL);
    } else if (timer->suspensions == 0 && timer->pending > 0) {
        timer->delivered = timer->pending;
        timer->pending = 0;
        call(timer->handler);
    }
    timer->is_queued = false;
    queue_handler(timer);
}

static void queue_handler(timer_source *timer) {
    bool has_work = timer->is_cancelled ? timer->handler || timer->cancel_handler : timer->pending > 0;
    if (!has_work || timer->is_queued || timer->suspensions > 0) return;
    timer->is_queued = true;
    cct_queue_async(timer->queue, false, handle, timer);
}

static void fire(void *context);

static void schedule(timer_source *timer, int64_t delay) {
    cct_run *run = timer->run;
    if (timer->alarm) cct_alarm_cancel(timer->alarm);
    bool stops = timer->is_cancelled || run->phase >= CCT_WINDING_UP;
    timer->alarm = stops ? NULL : cct_alarm_set(run, delay, fire, timer);
    if (timer->alarm) timer->due = timer->alarm->due;
}

static void fire(void *context) {
    timer_source *timer = context;
    int64_t late = timer->run->clock.now - timer->due;
    timer->alarm = NULL;
    timer->pending += 1 + (uintptr_t)(late / timer->interval);
    if (timer->interval != CCT_NEVER) schedule(timer, timer->interval - late % timer->interval);
    queue_handler(timer);
}

/* RunLoop's own timers must really fire, since it really sleeps; and so must a lazy global's, which outlive the run. */
CCT_WEAK_REPLACEMENT void *dispatch_source_create(const void *type, uintptr_t handle, uintptr_t mask, void *queue) {
    cct_thread *thread = cct_dispatching_thread(CCT_CALLER);
    bool is_simulated = thread && type == &timer_type && cct_is_programs_call(CCT_CALLER) && !cct_starts_lasting_work();
    void *source = CCT_ORIGINAL(dispatch_source_create)(type, handle, mask, is_simulated ? NULL : queue);
    if (is_simulated && source) {
        if (!queue) queue = dispatch_get_global_queue(0, 0);
        dispatch_retain(queue);
        timer_source *timer = CCT_NEW(timer_source, thread->run, source, queue, .suspensions = 1);
        LIST_INSERT_HEAD(&thread->run->timer_sources, timer, link);
    } else if (thread && source) {
        cct_run_note_escape(thread->run, CCT_ESCAPE_SOURCE, NULL, NULL);
        cct_run_set_hold(thread->run, &thread->run->is_held_for_sources, thread->run->phase == CCT_PLAYING);
    }
    return source;
}

CCT_WEAK_REPLACEMENT void dispatch_source_set_timer(void *source, uint64_t start, uint64_t interval, uint64_t leeway) {
    timer_source *timer = find(source, CCT_CALLER);
    if (timer) {
        timer->interval = interval >= CCT_NEVER ? CCT_NEVER : interval > 0 ? (int64_t)interval : 1;
        timer->pending = 0;
        return schedule(timer, cct_dispatch_delay(start));
    }
    if (cct_dispatching_thread(CCT_CALLER) && start != CCT_DISPATCH_FOREVER) { /* it was reckoned in virtual time */
        start = CCT_ORIGINAL(dispatch_time)(CCT_DISPATCH_NOW, cct_dispatch_delay(start));
    }
    CCT_ORIGINAL(dispatch_source_set_timer)(source, start, interval, leeway);
}

CCT_WEAK_REPLACEMENT void dispatch_source_set_event_handler(void *source, void *block) {
    timer_source *timer = find(source, CCT_CALLER);
    if (!timer) return CCT_ORIGINAL(dispatch_source_set_event_handler)(source, block);
    set_block(&timer->handler, block);
}

CCT_WEAK_REPLACEMENT void dispatch_source_set_cancel_handler(void *source, void *block) {
    timer_source *timer = find(source, CCT_CALLER);
    if (!timer) return CCT_ORIGINAL(dispatch_source_set_cancel_handler)(source, block);
    set_block(&timer->cancel_handler, block);
}

CCT_WEAK_REPLACEMENT uintptr_t dispatch_source_get_data(void *source) {
    timer_source *timer = find(source, CCT_CALLER);
    return timer ? timer->delivered : CCT_ORIGINAL(dispatch_source_get_data)(source);
}

static void cancel(timer_source *timer) {
    timer->is_cancelled = true;
    schedule(timer, CCT_NEVER);
    queue_handler(timer);
}

CCT_WEAK_REPLACEMENT void dispatch_source_cancel(void *source) {
    timer_source *timer = find(source, CCT_CALLER);
    if (timer && cct_is_programs_call(CCT_CALLER)) cct_offer_switch();
    CCT_ORIGINAL(dispatch_source_cancel)(source);
    if (timer) cancel(timer);
}

/* Swift's object holds the one reference that a program has to a source. */
CCT_WEAK_REPLACEMENT void dispatch_release(void *object) {
    timer_source *timer = cct_origin_of(CCT_CALLER) == CCT_IN_SWIFT_DISPATCH ? find(object, CCT_CALLER) : NULL;
    CCT_ORIGINAL(dispatch_release)(object);
    if (!timer) return;
    timer->source = NULL;
    cancel(timer);
}

/* Every source has this label. */
static bool is_queue(void *object) { return strcmp(dispatch_queue_get_label(object), "source") != 0; }

CCT_WEAK_REPLACEMENT void dispatch_suspend(void *object) {
    cct_thread *thread = cct_dispatching_thread(CCT_CALLER);
    if (thread && is_queue(object) && cct_queue_suspend(thread->run, object)) return;
    timer_source *timer = find(object, CCT_CALLER);
    if (timer) timer->suspensions++;
    CCT_ORIGINAL(dispatch_suspend)(object);
}

static void resume(timer_source *timer) {
    if (--timer->suspensions == 0) timer->is_active = true;
    queue_handler(timer);
}

CCT_WEAK_REPLACEMENT void dispatch_resume(void *object) {
    cct_thread *thread = cct_dispatching_thread(CCT_CALLER);
    if (thread && cct_queue_resume(thread->run, object)) return;
    timer_source *timer = find(object, CCT_CALLER);
    CCT_ORIGINAL(dispatch_resume)(object);
    if (timer) resume(timer);
}

/* A queue that is to begin inactive is made active, and counts as suspended. Swift makes it in the very next call. */
static _Thread_local bool next_queue_is_inactive;

CCT_WEAK_REPLACEMENT void *dispatch_queue_attr_make_initially_inactive(void *attributes) {
    next_queue_is_inactive = cct_dispatching_thread(CCT_CALLER) != NULL;
    return next_queue_is_inactive ? attributes : CCT_ORIGINAL(dispatch_queue_attr_make_initially_inactive)(attributes);
}

CCT_WEAK_REPLACEMENT void *dispatch_queue_create_with_target(const char *label, void *attributes, void *target) {
    void *queue = CCT_ORIGINAL(dispatch_queue_create_with_target)(label, attributes, target);
    if (next_queue_is_inactive) cct_queue_suspend(cct_run_of_thread, queue);
    next_queue_is_inactive = false;
    return queue;
}

CCT_WEAK_REPLACEMENT void dispatch_activate(void *object) {
    cct_thread *thread = cct_dispatching_thread(CCT_CALLER);
    if (thread && cct_queue_resume(thread->run, object)) return;
    timer_source *timer = find(object, CCT_CALLER);
    CCT_ORIGINAL(dispatch_activate)(object);
    if (!timer || timer->is_active) return;
    timer->is_active = true;
    resume(timer);
}

void cct_timer_sources_stop(void *context) {
    cct_run *run = context;
    cct_run_set_hold(run, &run->is_held_for_sources, false);
    for (timer_source *timer = LIST_FIRST(&run->timer_sources); timer; timer = LIST_NEXT(timer, link)) cancel(timer);
}

/* A handler that is still there is one whose release could run a user's code, which is too late now. */
void cct_timer_sources_clear(cct_run *run) {
    for (timer_source *next = LIST_FIRST(&run->timer_sources); next;) {
        timer_source *timer = next;
        next = LIST_NEXT(timer, link);
        dispatch_release(timer->queue);
        free(timer);
    }
}
