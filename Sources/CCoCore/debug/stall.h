/* Prints what the watch has found. The first line comes at once. The stack comes from a second thread, since reading
 * debug information can take longer than the next stall lasts. */
#pragma once

#include "debug/sample.h"

typedef struct cco_stall {
    STAILQ_ENTRY(cco_stall) link;
    char *label;
    pid_t tid;
    int64_t held;
    cco_sample sample;
} cco_stall;

cco_status cco_stalls_start(void);
/* Frees it and its label. */
void cco_stall_report(cco_stall *stall);
