#pragma once

#include <stdint.h>
#include <time.h>

/* In nanoseconds. */
int64_t cct_real_time(clockid_t clock);
