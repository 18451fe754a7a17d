#pragma once

#include "cco_libc.h"

/* What stands in for the C library's functions where dlsym cannot find them. */
extern __attribute__((visibility("hidden"))) const cco_libc_calls cco_libc_in_static_program;
