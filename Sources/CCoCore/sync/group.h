#pragma once

#include "base/base.h"
#include "host/sync.h"

CCO_INLINE cco_region *cco_group_region(cco_group *group) { return (cco_region *)group; }
/* Memory of whoever entered the group, from malloc, which is freed with it. */
void **cco_group_owner(cco_group *group);
