#include "base/events.h"
#include "base/spin.h"

enum { MOST_OBSERVERS = 8 }; /* each is a part of the engine, and keeps its place for good */

_Atomic unsigned cco_observer_places;
static cco_spin places_lock;
static cco_event_observer observers[MOST_OBSERVERS]; /* each is set once, under places_lock */

/* Here, because a linker takes from a static library only the files that something calls. */
__attribute__((constructor)) static void start_observers(void) { cco_read_switches(); }

static unsigned bit_for(cco_event_observer observer) {
    cco_spin_lock(&places_lock);
    unsigned place = 0;
    while (observers[place] && observers[place] != observer) {
        if (++place == MOST_OBSERVERS) cco_die("too many observers of events");
    }
    if (!observers[place]) observers[place] = observer;
    cco_spin_unlock(&places_lock);
    return 1U << place;
}

void cco_events_subscribe(cco_event_observer observer) {
    atomic_fetch_or(&cco_observer_places, bit_for(observer)); /* pairs with the acquire below */
}

void cco_events_unsubscribe(cco_event_observer observer) { atomic_fetch_and(&cco_observer_places, ~bit_for(observer)); }

CCO_NOINLINE static void deliver_to_each(cco_thread *thread, cco_event event, void *subject, unsigned places) {
    for (; places; places &= places - 1) observers[__builtin_ctz(places)](thread, event, subject);
}

CCO_HOT void cco_event_deliver(cco_thread *thread, cco_event event, void *subject) {
    unsigned places = CCO_LOAD(cco_observer_places, acquire);
    if (CCO_UNLIKELY(places & (places - 1))) {
        deliver_to_each(thread, event, subject, places);
    } else if (CCO_LIKELY(places)) {
        observers[__builtin_ctz(places)](thread, event, subject);
    }
}
