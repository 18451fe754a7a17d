/* What the engine asks of the system: the real C library, membarrier, and a pause for a thread that must wait. */
#include "base/system.h"
#include "base/barrier.h"
#include "base/clock.h"
#include "base/spin.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

cco_system_calls cco_system = {clock_gettime, nanosleep, sched_yield, pthread_create};

void cco_bypass_replacements(void *(*find_original)(const char *name)) {
    cco_system = (cco_system_calls){find_original("clock_gettime"), find_original("nanosleep"),
                                    find_original("sched_yield"), find_original("pthread_create")};
}

bool cco_has_membarrier;

/* Before main, because registering takes milliseconds once a process has several threads. */
__attribute__((constructor)) static void register_barrier(void) {
    cco_has_membarrier = !cco_fallback_forced("atomic-locks") &&
                         syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void cco_heavy_fence(void) {
    if (!cco_has_membarrier) {
        atomic_thread_fence(memory_order_seq_cst);
    } else if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) {
        cco_die("membarrier(2) was forbidden after start-up; allow it, or set COKIT_FALLBACKS=atomic-locks");
    }
}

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

CCO_ASIDE void cco_spin_lock_contended(cco_spin *spin) {
    for (unsigned attempt = 0; CCO_LOAD(*spin, relaxed) || !cco_spin_try(spin); attempt++) cco_back_off(attempt);
}
