/* The tests are linked with --wrap for mmap, pthread_create and syscall, so the engine's own calls can be made to fail.
 * Limits would do for some, but qemu ignores the one on memory and root is exempt from the one on threads. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool mappings_fail;
/* How many more threads may start. */
extern atomic_int threads_left;
/* The number of a system call that this kernel is to lack, or -1. */
extern atomic_long missing_call;
extern atomic_int refused_calls;
/* How many process-wide memory barriers have been issued. */
extern atomic_int barriers;
