/* Lets a simulation answer for Swift's own clocks. */
#pragma once

#include <stdbool.h>
#include <time.h>

/* Sets `*time` and returns true, or returns false to leave the answer to the system. */
typedef bool (*cco_clock_reader)(clockid_t clock, struct timespec *time);

/* From now on ContinuousClock and SuspendingClock ask `reader` first, on every thread. Call it once. False if they
 * cannot be reached, as in a wholly static program. */
bool cco_redirect_swift_clocks(cco_clock_reader reader);
