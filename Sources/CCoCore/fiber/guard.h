#pragma once

#include "base/base.h"

/* Makes `count` guards, `stride` bytes apart, fault on any access. On failure it leaves a reason. */
bool cco_guards_install(char *first, size_t stride, unsigned count);
/* After unmapping guards that were installed. */
void cco_guards_forget(unsigned count);
