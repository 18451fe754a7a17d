#include "holding.h"

#include "loop/ownership.h"

#include <unistd.h>

void block_until(atomic_int *flag) {
    while (!*flag) usleep(5000); /* long, so that dozens of them leave the CPUs free */
}

cco_status block(void *flag) {
    block_until(flag);
    return CCO_OK;
}

cco_status tick_then_count(void *flag) {
    for (int i = 0; i < 5; i++) CHECK_OK(cco_delay(CCO_MILLISECOND));
    return count_one(flag);
}

/* Out of line, since the caller may have changed threads. */
CCO_NOINLINE bool has_lost_its_worker(void) {
    cco_thread *thread = cco_this_thread();
    return !cco_loop_is_driven_by(thread->loop, thread);
}

void lose_the_worker(void) {
    while (!has_lost_its_worker()) usleep(200);
}
