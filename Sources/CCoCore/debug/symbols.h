/* Names for code addresses. dladdr knows only exported symbols, so this reads each file's own symbol table. */
#pragma once

#include "base/base.h"

#include <stdio.h>

typedef struct cco_module cco_module;
/* The files read so far. Start with it zeroed. */
typedef SLIST_HEAD(cco_symbols, cco_module) cco_symbols;

/* Prints the demangled name of the function that `return_address` returns into. */
void cco_symbols_print(cco_symbols *symbols, uintptr_t return_address, FILE *out);
void cco_symbols_free(cco_symbols *symbols);
