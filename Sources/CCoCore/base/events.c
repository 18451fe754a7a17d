#include "base/events.h"

_Atomic unsigned cco_observer_places;
static _Atomic(cco_event_observer) observers[CCO_TOOLS];

/* Here, because a linker takes from a static library only the files that something calls. */
__attribute__((constructor)) static void start_observers(void) { cco_read_switches(); }

void cco_events_subscribe(cco_tool tool, cco_event_observer observer) {
    CCO_STORE(observers[tool], observer, relaxed);
    atomic_fetch_or(&cco_observer_places, 1U << tool); /* pairs with the acquire below */
}

void cco_events_unsubscribe(cco_tool tool) { atomic_fetch_and(&cco_observer_places, ~(1U << tool)); }

CCO_ASIDE void cco_event_deliver(cco_thread *thread, cco_event event, void *subject) {
    for (unsigned places = CCO_LOAD(cco_observer_places, acquire); places; places &= places - 1) {
        CCO_LOAD(observers[__builtin_ctz(places)], relaxed)(thread, event, subject);
    }
}
