/* The one symbolizer: it turns code addresses into functions, files and lines. */
#pragma once

#include "debug/libdw.h"
#include "host/debug.h"

/* The other calls go between these two, which admit one thread at a time. Answers are remembered for the next caller,
 * but libdw's session, which keeps every loaded file open, is not. */
void cco_symbols_lock(void);
void cco_symbols_unlock(void);

/* NULL without libdw. Only exported functions then have names. */
Dwfl *cco_symbols_session(void);

/* What is at one address: the functions that were inlined there, innermost first, and then the one that holds them. */
typedef struct {
    uintptr_t address;
    cco_function *functions;
    size_t count;
    size_t capacity;
} cco_location;

/* It lasts until the unlock. */
const cco_location *cco_symbols_find(uintptr_t address);
