#pragma once

#include "base/base.h"

/* The CPUs that this process may keep busy: its affinity, capped by its control groups' quotas. Read once. */
size_t cco_cpu_count(void);
/* The tightest quota in whole CPUs, or SIZE_MAX, for the groups that the file `membership` lists under `mount`. */
size_t cco_cgroup_quota(const char *membership, const char *mount);
