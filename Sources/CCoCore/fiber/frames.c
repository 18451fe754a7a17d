#include "fiber/frames.h"
#include "fiber/switch.h"
#include "host/fiber.h"

#include <pthread.h>

extern void *const main_stack_top __asm__("__libc_stack_end");

/* Where return addresses are signed. On an older Arm processor the instruction does nothing. */
static uintptr_t without_signature(uintptr_t address) {
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri */
    address = link;
#endif
    return address;
}

__attribute__((no_sanitize("address", "thread"))) size_t cco_walk_frames(cco_stack_view stack, uintptr_t frame_pointer,
                                                                         uintptr_t *addresses, size_t capacity) {
    size_t count = 0;
    for (size_t lowest = 0; count < capacity && frame_pointer % sizeof(uintptr_t) == 0;) {
        size_t record = (frame_pointer - stack.address) / sizeof(uintptr_t);
        if (record < lowest || record + 1 >= stack.count) break;
        addresses[count++] = without_signature(stack.words[record + 1]) - 1;
        frame_pointer = stack.words[record];
        lowest = record + 2;
    }
    return count;
}

static cco_stack_view in_place(uintptr_t low, uintptr_t high) {
    return (cco_stack_view){low, (const uintptr_t *)low, low < high ? (high - low) / sizeof(uintptr_t) : 0};
}

__attribute__((no_sanitize("address", "thread"))) size_t cco_fiber_backtrace(const cco_fiber *fiber,
                                                                             uintptr_t *addresses, size_t capacity) {
    uintptr_t record = (uintptr_t)fiber->stack_pointer + offsetof(cco_saved_registers, frame_pointer);
    uintptr_t bottom = (uintptr_t)fiber->stack.bottom;
    if (!bottom) return 0; /* it has ended, and its pages have been given back */
    return cco_walk_frames(in_place(bottom, (uintptr_t)fiber), record, addresses, capacity);
}

/* A fiber's record is at the top of its stack, and glibc puts a thread's there too, except the main thread's. */
static uintptr_t top_of_stack(uintptr_t stack_pointer) {
    cco_thread *thread = cco_thread_if_attached();
    if (thread && thread->fiber->stack.bottom) {
        return stack_pointer >= (uintptr_t)thread->fiber->stack.bottom ? (uintptr_t)thread->fiber : 0;
    }
    return stack_pointer < pthread_self() ? pthread_self() : (uintptr_t)main_stack_top;
}

size_t cco_backtrace(uintptr_t stack_pointer, uintptr_t frame_pointer, uintptr_t *addresses, size_t capacity) {
    return cco_walk_frames(in_place(stack_pointer, top_of_stack(stack_pointer)), frame_pointer, addresses, capacity);
}
