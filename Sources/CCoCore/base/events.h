/* The one place where the engine's work can be observed, by a tracer for instance. */
#pragma once

#include "base/base.h"

typedef enum {
    /* The subject is a cco_coroutine. */
    CCO_EVENT_LAUNCH,    /* created, and not yet handed to its scheduler */
    CCO_EVENT_RUN,       /* about to be switched to; a park, a yield, a move or an end follows on the same thread */
    CCO_EVENT_TAKE_OVER, /* the same, straight from a coroutine whose park was the last event */
    CCO_EVENT_PARK,
    CCO_EVENT_YIELD,
    CCO_EVENT_MOVE, /* to another scheduler */
    CCO_EVENT_END,
    CCO_EVENT_WAKE, /* on the waker's thread, possibly before the subject's own thread has reported its park */
    /* The subject is a cco_job. */
    CCO_EVENT_JOB_SUBMIT,
    CCO_EVENT_JOB_RUN,
    CCO_EVENT_JOB_END
} cco_event;

/* Called on the thread where the event happens. The subject is valid for the length of the call. It must not suspend,
 * wake or launch. Runs nest when one coroutine starts another at once. */
typedef void (*cco_event_observer)(cco_thread *thread, cco_event event, void *subject);

typedef enum { CCO_TOOL_WATCH, CCO_TOOL_TRACE, CCO_TOOLS } cco_tool;

/* A bit for each tool that observes. */
extern CCO_HIDDEN _Atomic unsigned cco_observer_places;

/* Subscribing twice is the same as once. After unsubscribing, a call may still be under way on another thread. */
void cco_events_subscribe(cco_tool tool, cco_event_observer observer);
void cco_events_unsubscribe(cco_tool tool);

CCO_INLINE bool cco_events_are_observed(void) { return CCO_LOAD(cco_observer_places, relaxed); }

CCO_INLINE bool cco_event_begins_run(cco_event event) {
    return event == CCO_EVENT_RUN || event == CCO_EVENT_TAKE_OVER || event == CCO_EVENT_JOB_RUN;
}

CCO_INLINE bool cco_event_ends_run(cco_event event) {
    return (event >= CCO_EVENT_PARK && event <= CCO_EVENT_END) || event == CCO_EVENT_JOB_END;
}

/* A hook, in debug/switches.c: starts the observers that the environment asks for. */
void cco_read_switches(void);

CCO_HIDDEN CCO_ASIDE void cco_event_deliver(cco_thread *thread, cco_event event, void *subject);

CCO_INLINE void cco_event_report(cco_thread *thread, cco_event event, void *subject) {
    if (CCO_UNLIKELY(cco_events_are_observed())) cco_event_deliver(thread, event, subject);
}
