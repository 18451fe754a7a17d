/* Arrays that grow. */
#pragma once

#include "base/base.h"

/* Sees that `items` has room for one more than `count`, by doubling `capacity`. Both may start as NULL and 0. */
#define CCO_MAKE_ROOM(items, count, capacity)                                                                          \
    do {                                                                                                               \
        if ((count) < (capacity)) break;                                                                               \
        (capacity) = 2 * (count) + 4;                                                                                  \
        (items) = cco_checked(reallocarray(items, capacity, sizeof(__typeof__(*(items)))));                            \
    } while (0)
