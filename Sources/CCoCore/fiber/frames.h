/* The one walk of frame pointers. A frame record is the caller's frame pointer, followed by a return address. */
#pragma once

#include "base/base.h"

/* A part of a stack that is safe to read. `words` is at `address` itself, or is a copy of what was there. */
typedef struct {
    uintptr_t address;
    const uintptr_t *words;
    size_t count;
} cco_stack_view;

/* Writes an address within each call, innermost first, and returns how many. It stops at the first frame pointer that
 * does not lead further up the view, as the tagged one of a Swift async function does not. */
size_t cco_walk_frames(cco_stack_view stack, uintptr_t frame_pointer, uintptr_t *addresses, size_t capacity);

/* The same for a suspended fiber. If it resumes meanwhile the addresses are wrong, but reading them is safe. */
size_t cco_fiber_backtrace(const cco_fiber *fiber, uintptr_t *addresses, size_t capacity);
