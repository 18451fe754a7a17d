/* The kernel refuses its light guards in locked memory. */
#include "harness.h"

#include <alloca.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MORE_THAN_A_SLAB = 100, CANNOT_LOCK = 77 };

static cco_status overflow_if_asked(void *is_asked) {
    while (is_asked) *(volatile char *)alloca(1000) = 0;
    return cco_yield(NULL);
}

/* The first stack is made before the memory is locked, and the one that overflows after. */
static void lock_and_overflow(void) {
    void *value;
    CHECK_OK(cco_next(cco_sequence(overflow_if_asked, NULL), &value));
    bool can_lock = mlockall(MCL_FUTURE | MCL_ONFAULT) == 0;
    if (!can_lock || mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        _exit(CANNOT_LOCK);
    for (int i = 0; i < MORE_THAN_A_SLAB; i++) CHECK_OK(cco_next(cco_sequence(overflow_if_asked, NULL), &value));
    cco_next(cco_sequence(overflow_if_asked, &value), &value);
}

TEST(stacks_are_made_and_guarded_after_mlockall) {
    outcome result = in_child_process(lock_and_overflow);
    if (result.status == CANNOT_LOCK) skip("ulimit -l is too low");
    CHECK_CONTAINS(result.errors, "stack overflow in generator");
    CHECK_EQUAL(result.status, 128 + SIGABRT);
}
