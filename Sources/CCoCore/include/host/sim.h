/* The simulator. */
#pragma once

#include "base.h"

#include <time.h>

CCO_HOST_BEGIN

typedef struct cco_simulation cco_simulation;

/* After CCO_DEADLOCK, `*report` says who waited on what. Free it. */
cco_status cco_simulate(uint64_t seed, cco_site site, cco_body body, void *context,
                        char *CCO_NULLABLE *CCO_NONNULL report);
/* The virtual time in nanoseconds, or -1 outside a simulation. */
int64_t cco_simulated_time(void);
/* What a monotonic clock shows under cco_simulate. False anywhere else, and for other clocks. */
bool cco_simulation_read_clock(clockid_t clock, struct timespec *time);

/* Stops this thread's virtual time, for work on real threads, until the result is let go on any thread. An exploration
 * simulates most such work, and is held only by what has an `escape` to name it. NULL if nothing is held. */
cco_simulation *CCO_NULLABLE cco_simulation_hold(const char *CCO_NULLABLE escape);
void cco_simulation_let_go(cco_simulation *held);

CCO_HOST_END
