#pragma once

#include <stdint.h>
#include <time.h>

/* In nanoseconds. The second is what the calling code is shown, which may be virtual. */
int64_t cct_real_time(clockid_t clock);
int64_t cct_shown_time(clockid_t clock);
/* How long that is from now, and never less than 0. With NULL, CCT_NEVER. */
int64_t cct_time_until(clockid_t clock, const struct timespec *deadline);
struct timespec cct_timespec(int64_t nanoseconds);
