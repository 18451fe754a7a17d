/* Launching C code, putting it on a pool, and keeping it on a thread there. */
#include "api/api.h"

#include <stdio.h>

typedef struct {
    cco_body body;
    void *argument;
    cco_action ended;
    cco_coroutine *coroutine;
} launch;

void cco_report_failure(cco_coroutine *coroutine, cco_status status) {
    const char *name = coroutine ? cco_coroutine_name(coroutine) : NULL;
    const char *reason = status == CCO_OUT_OF_RESOURCES ? cco_take_reason() : NULL;
    fprintf(stderr, "CoKit: unhandled error in coroutine \"%s\": %s\n", name ? name : "",
            reason ? reason : cco_status_name(status));
}

static void enter(void *context, cco_status status) {
    launch self = *(launch *)context;
    free(context);
    if (status == CCO_OK) status = self.body(self.argument);
    if (status != CCO_OK && !(status == CCO_CANCELLED && cco_coroutine_is_cancelled(self.coroutine))) {
        cco_report_failure(self.coroutine, status);
    }
    if (self.ended) self.ended(self.argument);
}

cco_coroutine *cco_launch_with(cco_scheduler *scheduler, const char *name, cco_body body, void *argument,
                               cco_channel *mailbox, cco_action ended) {
    launch *self = cco_checked(malloc(sizeof *self));
    cco_launch_options options = {.entry = enter, .context = self, .site = {"cco_launch", 0}, .mailbox = mailbox};
    cco_coroutine *coroutine = cco_coroutine_create(&options, name);
    cco_coroutine_retain(coroutine);
    *self = (launch){body, argument, ended, coroutine};
    cco_coroutine_start(coroutine, scheduler, CCO_START_LATER);
    return coroutine;
}

cco_coroutine *cco_launch(const char *name, cco_body body, void *argument) {
    return cco_launch_with(NULL, name, body, argument, NULL, NULL);
}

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
