/* Defines, for the whole program, the C library's functions that CoNonblocking and CoTesting need to see. The linker
 * prefers a program's own definitions, so every library's calls come here. Each call then goes down through the layers
 * that have a handler for it:
 *
 *     the caller -> CoNonblocking -> CoTesting -> a sanitizer, if there is one -> the C library
 *
 * Only those two products depend on this target, so other programs keep the C library's own functions. */
#pragma once

#include "cco_libc_calls.h"

#include <stdarg.h>
#include <stdbool.h>

/* A sanitizer's runtime makes some of these calls when it cannot handle instrumented code. So each handler, and all
 * that it runs on its way to the next layer, needs this. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define CCO_UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation))
#else
#define CCO_UNINSTRUMENTED __attribute__((no_sanitize("address", "thread")))
#endif

/* In a function of CCO_LIBC_CONTROL_CALLS, declares its `argument`. */
#define CCO_LIBC_TAKE_ARGUMENT()                                                                                       \
    va_list optional;                                                                                                  \
    va_start(optional, command);                                                                                       \
    void *argument = va_arg(optional, void *);                                                                         \
    va_end(optional)

typedef enum { CCO_LIBC_PROGRAM, CCO_LIBC_NONBLOCKING, CCO_LIBC_TESTING, CCO_LIBC_LAYERS } cco_libc_layer;

typedef struct {
#define CCO_LIBC_FIELD(result, name, parameters, arguments) __typeof__(name) *(name);
    CCO_LIBC_CALLS(CCO_LIBC_FIELD)
#undef CCO_LIBC_FIELD
} cco_libc_calls;

/* Where each layer sends the calls that it passes on. It changes only before main. */
extern __attribute__((visibility("hidden"))) cco_libc_calls cco_libc_below[CCO_LIBC_LAYERS];

/* Call it from a constructor. `handlers` must last, and has NULL for the calls that the layer leaves alone. */
void cco_libc_install(cco_libc_layer layer, const cco_libc_calls *handlers);

/* Whether other libraries' calls come here. They do not if this code was loaded by dlopen, or after the C library. */
bool cco_libc_is_replaced(void);

/* The code that made this thread's latest call of CCO_LIBC_LOCK_CALLS. A handler must read it before it makes one. */
extern __attribute__((tls_model("initial-exec"), visibility("hidden"))) _Thread_local void *cco_libc_lock_caller;
