/* Turns code addresses into function names, files and lines. */
#pragma once

#include "debug/libdw.h"

#include <stdio.h>

enum { CCO_MOST_FRAMES = 64 };

/* Innermost first. Each address lies within a call instruction, or is where the code was interrupted. */
typedef struct {
    size_t count;
    uintptr_t addresses[CCO_MOST_FRAMES];
} cco_frames;

/* The other calls go between these two, which admit one thread at a time. Names are remembered for the next caller, but
 * libdw's session, which keeps every loaded file open, is not. */
void cco_symbols_lock(void);
void cco_symbols_unlock(void);

/* NULL without libdw. Only exported functions then have names. */
Dwfl *cco_symbols_session(void);

/* Drops the frames that would not be shown, which differ between two waits that look the same to the program. */
void cco_symbols_trim(cco_frames *frames);
/* One numbered line for each function, inlined ones too, after `indent` spaces. The engine's own are left out, and of
 * CoCore's only those that the program called are shown. The base stays, to show that the backtrace is whole. */
void cco_symbols_write(const cco_frames *frames, int indent, FILE *out);
