#pragma once

#include "core/base.h"

cco_region *cco_group_region(cco_group *group);
/* Gives back the place that cco_group_admit took. The group may be gone when this returns. */
void cco_group_dismiss(cco_group *group);
