#include "fiber/creation.h"

#if CCO_ASAN
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#endif
#if CCO_TSAN
#include <sanitizer/tsan_interface.h>
#endif

cco_fiber *cco_fiber_on_new_stack(uint8_t stack_class) {
    cco_stack stack;
    if (!cco_stack_take_from_pool(stack_class, &stack)) return NULL;
    cco_fiber *fiber = (cco_fiber *)(stack.top - ((sizeof(cco_fiber) + 63) & ~(size_t)63));
    fiber->stack = stack;
    return fiber;
}

void cco_fibers_free_spares(cco_thread *thread) {
    for (cco_fiber *fiber; (fiber = cco_fiber_take_spare(thread, CCO_DEFAULT_STACK_CLASS)) ||
                           (fiber = cco_fiber_take_spare(thread, CCO_THREAD_STACK_CLASS));) {
        cco_stack_return_to_pool(fiber->stack);
    }
}

void cco_fiber_announce_birth(cco_fiber *fiber) {
#if CCO_ASAN
    fiber->sanitizer_state = NULL;
    fiber->sanitizer_bottom = fiber->stack.bottom;
    fiber->sanitizer_size = (size_t)(fiber->stack.top - fiber->stack.bottom);
    __lsan_register_root_region(fiber->stack.bottom, fiber->sanitizer_size);
#elif CCO_TSAN
    fiber->sanitizer_state = __tsan_create_fiber(0);
#endif
    (void)fiber;
}

void cco_fiber_announce_death(cco_fiber *fiber) {
#if CCO_ASAN
    __lsan_unregister_root_region(fiber->stack.bottom, (size_t)(fiber->stack.top - fiber->stack.bottom));
    /* The base frames never returned, so their red zones are still marked. */
    __asan_unpoison_memory_region(fiber->stack_pointer, (size_t)(fiber->stack.top - (char *)fiber->stack_pointer));
#elif CCO_TSAN
    __tsan_destroy_fiber(fiber->sanitizer_state);
#endif
    (void)fiber;
}
