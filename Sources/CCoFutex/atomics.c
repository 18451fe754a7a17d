/* Each is weak, so that a real sanitizer's wins. Every operation is sequentially consistent, whatever order it asks
 * for. */
#include "cco_atomics.h"

#include <stddef.h>
#include <string.h>

static cco_atomics_hook hook;

void cco_atomics_set_hook(cco_atomics_hook new_hook) { hook = new_hook; }

#if defined(__x86_64__)
#define ENTRY __attribute__((weak, no_sanitize("thread"), target("cx16")))
#else
#define ENTRY __attribute__((weak, no_sanitize("thread")))
#endif

/* Compare-and-exchange is the one operation that exists for 128 bits, so the others are made of it. */
#define UPDATE(bits, name, kind, result)                                                                               \
    ENTRY word##bits __tsan_atomic##bits##_##name(word##bits *address, word##bits value) {                             \
        if (hook) hook(address, kind, bits, (uint64_t)value, 0);                                                       \
        word##bits old = *(volatile word##bits *)address;                                                              \
        for (word##bits seen; (seen = __sync_val_compare_and_swap(address, old, (word##bits)(result))) != old;)        \
            old = seen;                                                                                                \
        return old;                                                                                                    \
    }

#define OPERATIONS(bits, type, load)                                                                                   \
    typedef type word##bits;                                                                                           \
    UPDATE(bits, store, CCO_ATOMIC_STORE, value)                                                                       \
    UPDATE(bits, exchange, CCO_ATOMIC_UPDATE, value)                                                                   \
    UPDATE(bits, fetch_add, CCO_ATOMIC_UPDATE, old + value)                                                            \
    UPDATE(bits, fetch_sub, CCO_ATOMIC_UPDATE, old - value)                                                            \
    UPDATE(bits, fetch_and, CCO_ATOMIC_UPDATE, (old & value))                                                          \
    UPDATE(bits, fetch_or, CCO_ATOMIC_UPDATE, old | value)                                                             \
    UPDATE(bits, fetch_xor, CCO_ATOMIC_UPDATE, old ^ value)                                                            \
    UPDATE(bits, fetch_nand, CCO_ATOMIC_UPDATE, ~(old & value))                                                        \
    ENTRY word##bits __tsan_atomic##bits##_load(word##bits *address) {                                                 \
        if (hook) hook(address, CCO_ATOMIC_LOAD, bits, 0, 0);                                                          \
        return load;                                                                                                   \
    }                                                                                                                  \
    ENTRY word##bits __tsan_atomic##bits##_compare_exchange_val(word##bits *address, word##bits expected,              \
                                                                word##bits value) {                                    \
        if (hook) hook(address, CCO_ATOMIC_COMPARE, bits, (uint64_t)value, (uint64_t)expected);                        \
        return __sync_val_compare_and_swap(address, expected, value);                                                  \
    }

OPERATIONS(8, uint8_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
OPERATIONS(16, uint16_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
OPERATIONS(32, uint32_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
OPERATIONS(64, uint64_t, __atomic_load_n(address, __ATOMIC_SEQ_CST))
OPERATIONS(128, unsigned __int128, __sync_val_compare_and_swap(address, 0, 0))

ENTRY void __tsan_atomic_thread_fence(void) { __sync_synchronize(); }

ENTRY void *__tsan_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }

ENTRY void *__tsan_memmove(void *to, const void *from, size_t size) { return memmove(to, from, size); }

ENTRY void *__tsan_memset(void *to, int value, size_t size) { return memset(to, value, size); }

/* The rest only report plain accesses and calls. */
#define IGNORED(name)                                                                                                  \
    ENTRY void __tsan_##name(void) {}
#define IGNORED_ACCESSES(size)                                                                                         \
    IGNORED(read##size) IGNORED(write##size) IGNORED(unaligned_read##size) IGNORED(unaligned_write##size)

// clang-format off
IGNORED_ACCESSES(1) IGNORED_ACCESSES(2) IGNORED_ACCESSES(4) IGNORED_ACCESSES(8) IGNORED_ACCESSES(16)
IGNORED(init) IGNORED(func_entry) IGNORED(func_exit) IGNORED(ignore_thread_begin) IGNORED(ignore_thread_end)
IGNORED(external_write) IGNORED(atomic_signal_fence) IGNORED(vptr_read) IGNORED(vptr_update)
    // clang-format on
