/* Memory as C11 describes it, which allows more than Arm does and much more than x86.
 *
 * Each atomic has a history of values, and each thread a view: how far behind it may be in each history.
 *   - A load returns any value from the thread's place in the history onwards. A store goes anywhere after that place.
 *     An update (exchange, add, compare-and-swap) goes directly after the value that it read.
 *   - A release leaves the thread's view with the value, and an acquire of that value catches up with it.
 *   - A seq_cst load or update publishes the seq_cst stores that its thread has seen, and reads nothing older than what
 *     has been published. It is no fence for other accesses.
 *   - A full fence catches up with all earlier full fences. A light fence does so only with heavy ones, and a heavy
 *     fence with all three kinds.
 *   - A plain access is a data race unless its thread has caught up with every access that conflicts with it.
 *
 * One reordering is missing: a load never returns a value whose store comes later in the search, as it can when Arm
 * lets a relaxed store overtake an earlier relaxed load. */
#pragma once

#include "request.h"

/* How an access may be moved among other threads' accesses without losing any outcome; see search.c. */
typedef enum {
    MOVES_FREELY,
    MOVES_LATER,   /* a load, since old values stay readable; or taking a declared lock */
    MOVES_EARLIER, /* a store, since others need not see it yet */
    STAYS
} mobility;

/* Each history starts with what its atomic holds now. */
void memory_reset(void);
mobility memory_mobility(int thread, const request *access);
/* False if the choice that it made is impossible. */
bool memory_apply(int thread, const request *access, uint64_t *answer);
/* As if there were one thread. */
uint64_t memory_apply_directly(const request *access);
void memory_access_plainly(char *address, size_t size, bool writes, void *code);

/* Forgets what no thread of `alive` can observe, so that states which behave alike are equal. */
void memory_tidy(unsigned alive);
/* These return the end of the copy. */
char *memory_save(char *to);
const char *memory_restore(const char *from);
