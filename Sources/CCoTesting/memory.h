/* A test that has run out of memory cannot go on. */
#pragma once

#include <stdlib.h>
#include <string.h>

__attribute__((returns_nonnull)) static inline void *cct_checked(void *allocated) {
    if (!allocated) abort();
    return allocated;
}

#define CCT_NEW(type, ...) ((type *)memcpy(cct_checked(malloc(sizeof(type))), &(type){__VA_ARGS__}, sizeof(type)))

/* Adds to an array that has `count` elements and never shrinks, doubling it at each power of two. */
#define CCT_APPEND(array, count, ...)                                                                                  \
    do {                                                                                                               \
        if (((count) & ((count)-1)) == 0)                                                                              \
            (array) = cct_checked(reallocarray(array, 2 * (count) + 1, sizeof(__typeof__(*(array)))));                 \
        (array)[(count)++] = (__VA_ARGS__);                                                                            \
    } while (0)
