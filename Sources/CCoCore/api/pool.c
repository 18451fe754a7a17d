/* Putting C code on a pool, and keeping it on a thread there. */
#include "api/api.h"

typedef struct {
    cco_scheduler *pool;
    cco_body body;
    void *argument;
} errand;

static cco_status run_there(void *context) {
    errand *self = context;
    cco_frame frame;
    cco_status status = cco_visit_enter(&frame, self->pool);
    if (status != CCO_OK) return status;
    status = cco_run(self->body, self->argument);
    cco_visit_leave(&frame);
    return status;
}

cco_status cco_run_on(cco_scheduler *pool, cco_body body, void *argument) {
    return cco_run(run_there, &(errand){pool, body, argument});
}

cco_coroutine *cco_launch_on(cco_scheduler *pool, const char *name, cco_body body, void *argument) {
    return cco_launch_with(pool, name, body, argument, NULL, NULL);
}

cco_status cco_pinned(cco_body body, void *argument) {
    cco_frame frame;
    cco_pin_enter(&frame);
    cco_status status = body(argument);
    cco_pin_leave(&frame);
    return status;
}
