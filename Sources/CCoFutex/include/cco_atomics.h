/* A program that is built with `-Xfrontend -sanitize=thread` calls Thread Sanitizer's functions for each atomic
 * operation, and links no sanitizer. atomics.c has them, so that every program on CoCore links with that flag. */
#pragma once

#include <stdint.h>

typedef enum { CCO_ATOMIC_LOAD, CCO_ATOMIC_STORE, CCO_ATOMIC_COMPARE, CCO_ATOMIC_UPDATE } cco_atomic_kind;

/* Called before each, on any thread. `value` is the operand, and `expected` a compare-and-exchange's other one. */
typedef void (*cco_atomics_hook)(void *address, cco_atomic_kind kind, int bits, uint64_t value, uint64_t expected);
/* Call it before main. */
void cco_atomics_set_hook(cco_atomics_hook hook);
