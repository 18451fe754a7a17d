/* Telling whether a thread that blocks would keep the main queue from running. */
#include "base/dispatch.h"
#include "host/task_link.h"

static unsigned long probes_sent, probes_run; /* the main queue's */

static void count_probe(void *unused) {
    (void)unused;
    probes_run++;
}

/* Top-level code counts as the main queue, but can serve it. Inside one of its blocks, serving it does nothing. */
bool cco_caller_holds_main_queue(void) {
    void *queue = cco_dispatch_main_queue();
    if (!queue || cco_dispatch_current_queue() != queue) return false;
    if (!cco_dispatch_can_serve_main()) return true;
    if (cco_dispatch_main_doorbell() < 0) return false;
    unsigned long probe = ++probes_sent;
    cco_dispatch_submit(queue, count_probe, NULL);
    cco_dispatch_drain_main();
    return probes_run < probe;
}
