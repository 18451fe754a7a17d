/* This library defines functions that belong to the C library, libdispatch and Swift's runtime. The linker prefers a
 * program's own definitions, so every caller comes here first. Outside an exploration each goes on to the original. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* A sanitizer's runtime calls some of them before it can handle instrumented code. */
#define CCT_REPLACEMENT __attribute__((visibility("default"), no_sanitize("address", "thread")))
/* Weak, so that a program which links the other definition statically still links. Thread Sanitizer has weak ones of
 * its own, which would win. */
#if __has_feature(thread_sanitizer)
#define CCT_WEAK_REPLACEMENT CCT_REPLACEMENT
#else
#define CCT_WEAK_REPLACEMENT CCT_REPLACEMENT __attribute__((weak))
#endif

void *cct_find_original(const char *name);
bool cct_is_in_libdispatch(void *address);

#define CCT_ORIGINAL(function)                                                                                         \
    __extension__({                                                                                                    \
        static void *_Atomic cached;                                                                                   \
        void *found = atomic_load_explicit(&cached, memory_order_relaxed);                                             \
        if (!found) atomic_store_explicit(&cached, found = cct_find_original(#function), memory_order_relaxed);        \
        (__typeof__(function) *)found;                                                                                 \
    })
