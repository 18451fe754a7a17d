#include "base/system.h"

cco_system_calls cco_system = {clock_gettime, nanosleep, sched_yield, pthread_create};

void cco_bypass_replacements(void *(*find_original)(const char *name)) {
    cco_system = (cco_system_calls){find_original("clock_gettime"), find_original("nanosleep"),
                                    find_original("sched_yield"), find_original("pthread_create")};
}
