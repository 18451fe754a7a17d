/* Backtraces for people, with only the frames that say something about the program. The caller has locked the symbols.
 */
#pragma once

#include "base/text.h"
#include "debug/symbols.h"

enum { CCO_MOST_FRAMES = 64 };

/* Innermost first. Each address lies within a call instruction, or is where the code was interrupted. */
typedef struct {
    size_t count;
    uintptr_t addresses[CCO_MOST_FRAMES];
} cco_frames;

/* Drops the frames that would not be shown, which differ between two waits that look the same to the program. */
void cco_frames_trim(cco_frames *frames);
/* One numbered line for each function, inlined ones too, after `indent` spaces. The engine's own are left out, and of
 * CoCore's only those that the program called are shown. The base stays, to show that the backtrace is whole. */
void cco_frames_write(const cco_frames *frames, int indent, FILE *out);
