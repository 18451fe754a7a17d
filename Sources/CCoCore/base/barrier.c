#include "base/barrier.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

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
