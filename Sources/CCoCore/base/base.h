/* What every file of the engine starts from. */
#pragma once

#include "host/base.h"

#include <assert.h>
#include <bsd/sys/queue.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* These count only as the condition of a branch: one that a function returns is lost. */
#define CCO_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CCO_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CCO_INLINE static inline __attribute__((always_inline))
#define CCO_NOINLINE __attribute__((noinline))
/* Being noinline also keeps Swift's clang from splitting its cold parts off. That undoes tail calls, and now and then
 * takes a whole function for cold: `objdump -t` then shows it in .text.unlikely. */
#define CCO_HOT __attribute__((hot, noinline, aligned(64)))
/* For the rare way out of a short, hot function. Being cold keeps the usual path straight. Being no tail call leaves
 * that way with the only need of a frame, so the compiler makes the frame there instead of on entry. */
#if __has_attribute(not_tail_called)
#define CCO_RARE __attribute__((cold, noinline, not_tail_called))
#else
#define CCO_RARE __attribute__((cold, noinline))
#endif
/* For a function that a short, hot one calls now and then. It saves the registers itself, so its caller need not. One
 * that other files call is also CCO_HIDDEN, since the loader's stub would not keep them. Before 17, clang lost the
 * result of such a function. */
#if defined(__clang__) && __clang_major__ >= 17
#define CCO_ASIDE __attribute__((preserve_most, noinline))
#else
#define CCO_ASIDE __attribute__((noinline))
#endif
#define CCO_HIDDEN __attribute__((visibility("hidden")))
#define CCO_CONTAINER(pointer, type, field) ((type *)((char *)(pointer)-offsetof(type, field)))

#define CCO_LOAD(atomic, order) atomic_load_explicit(&(atomic), memory_order_##order)
#define CCO_STORE(atomic, value, order) atomic_store_explicit(&(atomic), (value), memory_order_##order)
/* For a counter that others read but that has one writer at a time. */
#define CCO_BUMP(atomic, amount) CCO_STORE(atomic, CCO_LOAD(atomic, relaxed) + (amount), relaxed)

#define CCO_CACHE_LINE 128 /* two lines, which the prefetcher moves together */

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define CCO_ASAN 1
#else
#define CCO_ASAN 0
#endif
#if __has_feature(thread_sanitizer) || defined(__SANITIZE_THREAD__)
#define CCO_TSAN 1
#else
#define CCO_TSAN 0
#endif
#define CCO_SANITIZED (CCO_ASAN || CCO_TSAN)

/* Casts a cco_frame to what it holds. */
#define CCO_FRAME_AS(type, frame)                                                                                      \
    __extension__({                                                                                                    \
        _Static_assert(sizeof(type) <= sizeof(cco_frame), "cco_frame is too small");                                   \
        (type *)(void *)(frame);                                                                                       \
    })

typedef struct cco_fiber cco_fiber;
typedef struct cco_loop cco_loop;
typedef struct cco_region cco_region;
typedef struct cco_thread cco_thread;

__attribute__((noreturn, format(printf, 1, 2))) void cco_die(const char *format, ...);

/* These stop the process when memory has run out, as Swift does. */
__attribute__((returns_nonnull)) void *cco_checked(void *allocation);
__attribute__((returns_nonnull)) void *cco_allocate_zeroed(size_t size, size_t alignment);

/* Records the reason for cco_take_reason, and returns `status`. */
cco_status cco_refuse(cco_status status, const char *reason);
/* The same, and takes over `reason`, which lasts until the thread's next such call. */
cco_status cco_refuse_with_text(cco_status status, char *reason);

/* Whether COKIT_FALLBACKS lists `name`. */
bool cco_fallback_forced(const char *name);

enum { CCO_THREAD_STACK_SIZE = 8 << 20 };

/* Starts a detached thread. Its name, and the lowest address of its stack, may be NULL. */
cco_status cco_spawn_thread(const char *name, void *stack, void *(*main)(void *), void *argument);

/* Whether that was the last reference. The sole owner needs no atomic write. */
CCO_INLINE bool cco_drop_reference(_Atomic uint32_t *references) {
    return CCO_LOAD(*references, acquire) == 1 || atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

/* Arrays that grow. */

/* Sees that `items` has room for one more than `count`, by doubling `capacity`. Both may start as NULL and 0. */
#define CCO_MAKE_ROOM(items, count, capacity)                                                                          \
    do {                                                                                                               \
        if ((count) < (capacity)) break;                                                                               \
        (capacity) = 2 * (count) + 4;                                                                                  \
        (items) = cco_checked(reallocarray(items, capacity, sizeof(__typeof__(*(items)))));                            \
    } while (0)
