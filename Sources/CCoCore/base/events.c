#include "base/events.h"
#include "base/thread.h"

_Atomic(cco_event_observer) cco_observer_of_events;

void cco_events_observe(cco_event_observer observer) {
    CCO_STORE(cco_observer_of_events, observer, release); /* pairs with the acquire below */
    cco_this_thread()->fast_loop = CCO_NO_FAST_LOOP;
}

void cco_event_deliver(cco_thread *thread, cco_event event, void *subject) {
    cco_event_observer observer = CCO_LOAD(cco_observer_of_events, acquire);
    if (observer) observer(thread, event, subject);
}
