#pragma once

#include "base/base.h"
#include "host/sync.h"

cco_region *cco_group_region(cco_group *group);
