/* co_run, when a Task or a block calls it inside an exploration, as a synchronous test does. A loop of its own would be
 * outside the simulation. So its body becomes a coroutine of the run's, and the caller's thread waits for that. */
#include "waits.h"

typedef struct {
    cco_site site;
    cco_body body;
    void *context;
    cco_status status;
    bool has_ended;
} nested_run;

static void run_body(void *context, cco_status status) {
    nested_run *run = context;
    run->status = status == CCO_OK ? cco_run_at(run->site, run->body, run->context) : status;
    run->has_ended = true;
    cct_wake(run, true);
}

static bool has_ended(void *run) { return ((nested_run *)run)->has_ended; }

cco_status cct_run_nested(cco_site site, cco_body body, void *context) {
    if (!cct_thread_inside()) return cco_run_at(site, body, context);
    nested_run run = {site, body, context, CCO_OK, false};
    cco_launch_options options = {.entry = run_body, .context = &run, .site = site};
    cco_coroutine_start(cco_coroutine_create(&options, NULL), NULL, CCO_START_LATER);
    cct_wait_to_take(&run, has_ended, CCT_NEVER, "co_run", false);
    return run.status;
}
