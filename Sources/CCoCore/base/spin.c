#include "base/spin.h"
#include "base/clock.h"

enum {
    SPINNING_ATTEMPTS = 8, /* about 10 µs in all; a holder that takes longer has probably lost its CPU */
    YIELDING_ATTEMPTS = 24 /* after these, sleep: yielding does not help a holder of lower priority */
};

void cco_back_off(unsigned attempt) {
    if (attempt < SPINNING_ATTEMPTS) {
        for (unsigned i = 0; i < 2U << attempt; i++) cco_cpu_relax();
    } else if (attempt < YIELDING_ATTEMPTS) {
        cco_system.sched_yield();
    } else {
        cco_system.nanosleep(&(struct timespec){.tv_nsec = 50 * CCO_MICROSECOND}, NULL);
    }
}

void cco_spin_lock_contended(cco_spin *spin) {
    for (unsigned attempt = 0; CCO_LOAD(*spin, relaxed) || !cco_spin_try(spin); attempt++) cco_back_off(attempt);
}
