/* The calls that -fsanitize=thread puts in place of each access, and the rest of what a thread may ask. */
#include "memory.h"

#include <stdio.h>

#define CALLER __builtin_return_address(0)

static uint64_t ask(operation operation, void *address, int size, uint64_t operand, uint64_t expected, int order,
                    int failure_order, void *code) {
    if (running_thread >= 0) return thread_ask(operation, address, size, operand, expected, order, failure_order, code);
    return memory_apply_directly(&(request){operation, size, order, failure_order, address, operand, expected, code});
}

static uint64_t ask_simply(operation operation, uint64_t operand, void *code) {
    return running_thread >= 0 ? thread_ask(operation, NULL, 0, operand, 0, 0, 0, code) : 0;
}

#define ATOMIC_HOOKS(bits)                                                                                             \
    typedef uint##bits##_t word##bits;                                                                                 \
    word##bits __tsan_atomic##bits##_load(void *at, int order) {                                                       \
        return ask(OP_LOAD, at, (bits) / 8, 0, 0, order, 0, CALLER);                                                   \
    }                                                                                                                  \
    void __tsan_atomic##bits##_store(void *at, word##bits value, int order) {                                          \
        ask(OP_STORE, at, (bits) / 8, value, 0, order, 0, CALLER);                                                     \
    }                                                                                                                  \
    word##bits __tsan_atomic##bits##_exchange(void *at, word##bits value, int order) {                                 \
        return ask(OP_EXCHANGE, at, (bits) / 8, value, 0, order, 0, CALLER);                                           \
    }                                                                                                                  \
    word##bits __tsan_atomic##bits##_fetch_add(void *at, word##bits value, int order) {                                \
        return ask(OP_ADD, at, (bits) / 8, value, 0, order, 0, CALLER);                                                \
    }                                                                                                                  \
    word##bits __tsan_atomic##bits##_fetch_sub(void *at, word##bits value, int order) {                                \
        return ask(OP_ADD, at, (bits) / 8, -(uint64_t)value, 0, order, 0, CALLER);                                     \
    }                                                                                                                  \
    bool __tsan_atomic##bits##_compare_exchange_strong(void *at, word##bits *expected, word##bits value, int order,    \
                                                       int failure_order) {                                            \
        word##bits wanted = *expected;                                                                                 \
        *expected = ask(OP_COMPARE_EXCHANGE, at, (bits) / 8, value, wanted, order, failure_order, CALLER);             \
        return *expected == wanted;                                                                                    \
    }

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

/* A weaker fence is taken for none. */
void __tsan_atomic_thread_fence(int order) {
    if (order == memory_order_seq_cst) ask_simply(OP_FULL_FENCE, 0, CALLER);
}

void __tsan_atomic_signal_fence(int order) {
    if (order == memory_order_seq_cst) ask_simply(OP_LIGHT_FENCE, 0, CALLER);
}

#define PLAIN_HOOKS(size)                                                                                              \
    void __tsan_read##size(char *at) { memory_access_plainly(at, size, false, CALLER); }                               \
    void __tsan_write##size(char *at) { memory_access_plainly(at, size, true, CALLER); }

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

void __tsan_read_range(char *at, size_t size) { memory_access_plainly(at, size, false, CALLER); }

void __tsan_write_range(char *at, size_t size) { memory_access_plainly(at, size, true, CALLER); }

/* The engine goes through a volatile pointer where it races on purpose. */
void __tsan_volatile_write2(char *at) { (void)at; }

void __tsan_volatile_read8(char *at) { (void)at; }

void __tsan_init(void) {}

_Noreturn void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
    char detail[512];
    snprintf(detail, sizeof detail, "%s, in %s at %s:%u", condition, function, file, line);
    search_fail("assertion", detail);
}

int check_choose(int count) { return (int)ask_simply(OP_CHOOSE, count, CALLER); }

void check_pause(void) { ask_simply(OP_PAUSE, 0, CALLER); }

void check_membarrier(void) { ask_simply(OP_HEAVY_FENCE, 0, CALLER); }

void check_retry(void) {
    ask_simply(OP_RETRY, 0, CALLER);
    search_give_up("only a thread can wait");
}

void check_exit(void) {
    ask_simply(OP_EXIT, 0, NULL);
    search_give_up("only a thread can exit");
}

void check_succeed(void) {
    ask_simply(OP_SUCCEED, 0, CALLER);
    search_give_up("only a thread can succeed");
}
