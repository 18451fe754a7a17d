/* The C library's functions that CoTesting replaces for the whole program. The engine always wants the real ones. */
#pragma once

#include "base/base.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

typedef struct {
    __typeof__(clock_gettime) *clock_gettime;
    __typeof__(nanosleep) *nanosleep;
    __typeof__(sched_yield) *sched_yield;
    __typeof__(pthread_create) *pthread_create;
} cco_system_calls;

/* Changed only before main. */
extern CCO_HIDDEN cco_system_calls cco_system;

/* The CPUs that this process may keep busy: its affinity, capped by its control groups' quotas. Read once. */
size_t cco_cpu_count(void);
/* The tightest quota in whole CPUs, or SIZE_MAX, for the groups that the file `membership` lists under `mount`. */
size_t cco_cgroup_quota(const char *membership, const char *mount);
