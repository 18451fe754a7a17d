/* Guard pages. MADV_GUARD_INSTALL (Linux 6.13) costs no mapping; mprotect, the fallback, costs two for each stack.
 * The kernel refuses the first in locked memory, so after mlockall(MCL_FUTURE) new stacks get the second. */
#include "fiber/guard.h"
#include "base/text.h"
#include "fiber/stack.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    GUARD_INSTALL = 102,   /* MADV_GUARD_INSTALL, which older headers lack */
    THIS_PROCESS = -10000, /* PIDFD_SELF; a kernel without it refuses the batch */
    BATCH = 64,
    USUAL_MAPPINGS = 65530,
    SPARE_MAPPINGS = 2048 /* left for malloc and for threads, which stop the process when they get none */
};

static bool has_light_guards;
static long most_heavy_guards;
static _Atomic long heavy_guards;

/* qemu accepts the advice and installs nothing, so ask the kernel to read a path from the guard. */
static bool light_guard_works(void) {
    char *page = mmap(NULL, CCO_GUARD_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return false;
    bool works = madvise(page, CCO_GUARD_SIZE, GUARD_INSTALL) == 0 && syscall(SYS_faccessat, -1, page, F_OK) != 0 &&
                 errno == EFAULT;
    munmap(page, CCO_GUARD_SIZE);
    return works;
}

static void choose_guards(void) {
    has_light_guards = !cco_fallback_forced("mprotect") && light_guard_works();
    char limit[32];
    bool is_known = cco_read_file(limit, sizeof limit, "/proc/sys/vm/max_map_count");
    most_heavy_guards = ((is_known ? strtol(limit, NULL, 10) : USUAL_MAPPINGS) - SPARE_MAPPINGS) / 2;
}

static bool install_light(char *first, size_t stride, unsigned count) {
    struct iovec guards[BATCH];
    assert(count <= BATCH);
    for (unsigned i = 0; i < count; i++) guards[i] = (struct iovec){first + i * stride, CCO_GUARD_SIZE};
    if (syscall(SYS_process_madvise, THIS_PROCESS, guards, count, GUARD_INSTALL, 0) == (long)count * CCO_GUARD_SIZE) {
        return true;
    }
    for (unsigned i = 0; i < count; i++) {
        if (madvise(guards[i].iov_base, CCO_GUARD_SIZE, GUARD_INSTALL) != 0) return false;
    }
    return true;
}

static bool install_heavy(char *first, size_t stride, unsigned count) {
    bool installed = atomic_fetch_add(&heavy_guards, count) + count <= most_heavy_guards;
    for (unsigned i = 0; installed && i < count; i++) {
        installed = mprotect(first + i * stride, CCO_GUARD_SIZE, PROT_NONE) == 0;
    }
    if (!installed) cco_guards_forget(count);
    return installed;
}

bool cco_guards_install(char *first, size_t stride, unsigned count, unsigned *heavy) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_guards);
    *heavy = has_light_guards && install_light(first, stride, count) ? 0 : count;
    if (!*heavy || install_heavy(first, stride, count)) return true;
    cco_refuse(CCO_OUT_OF_RESOURCES, "each stack takes two memory mappings here, and none are left; raise "
                                     "vm.max_map_count, or use Linux 6.13 or later without mlockall");
    return false;
}

void cco_guards_forget(unsigned heavy) { atomic_fetch_sub(&heavy_guards, heavy); }
