/* This target defines libc's `syscall` for the whole program; futex.c says why. It is apart from the engine, so that C
 * programs keep libc's own. */
#pragma once

#include <stdbool.h>

/* The system call itself, with nothing in between. It returns -1 and sets errno, as `syscall` does. */
long cco_enter_kernel(long number, long a, long b, long c, long d, long e, long f);

/* Sees the six arguments of each SYS_futex request first, on any thread. To answer it, set `*result`, and errno if that
 * is -1, and return true. */
typedef bool (*cco_futex_hook)(const long *arguments, long *result);
/* Call it before main. */
void cco_futex_set_hook(cco_futex_hook hook);
