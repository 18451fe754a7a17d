/* Swift's runtime tells an executor when a sleep ends, and not how long it is. The length can be known only by whoever
 * gave the time to which it was added. All of Swift's clocks are read in one function, whose call to libc is rebound.
 */
#include "cco_swift_clock.h"
#include "rebind.h"

#include <stdatomic.h>
#include <stdint.h>

__attribute__((weak)) void swift_get_time(long long *seconds, long long *nanoseconds, int clock);

enum { CONTINUOUS_CLOCK = 1, LONGEST_FUNCTION = 256 /* swift_get_time takes 120 bytes on x86-64 */ };

static _Atomic cco_clock_reader first_to_ask;
static __typeof__(clock_gettime) *volatile system_clock = clock_gettime; /* not through the slot that is rebound */
static _Thread_local bool was_reached;

/* Where the runtime is linked statically, the rest of the program calls through the same slot. */
static int read_clock(clockid_t clock, struct timespec *time) {
    bool is_swifts = (uintptr_t)__builtin_return_address(0) - (uintptr_t)swift_get_time < LONGEST_FUNCTION;
    was_reached |= is_swifts;
    return is_swifts && first_to_ask(clock, time) ? 0 : system_clock(clock, time);
}

static bool reaches_through(const char *library) {
    cco_rebind(library, "clock_gettime", (void *)read_clock);
    swift_get_time(&(long long){0}, &(long long){0}, CONTINUOUS_CLOCK);
    return was_reached;
}

bool cco_redirect_swift_clocks(cco_clock_reader reader) {
    first_to_ask = reader;
    return swift_get_time && (reaches_through("/libswift_Concurrency.so") || reaches_through(""));
}
