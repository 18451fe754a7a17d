/* Ways to hold a thread of a balanced pool, and to show that the others go on. Each flag is an atomic_int. */
#pragma once

#include "harness.h"

void block_until(atomic_int *flag);
cco_status block(void *flag);
cco_status tick_then_count(void *flag);
bool has_lost_its_worker(void);
void lose_the_worker(void);
