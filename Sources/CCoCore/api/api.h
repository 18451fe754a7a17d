#pragma once

#include "base/base.h"
#include "cco_host.h"

/* cco_launch, for an actor too. `ended`, which may be NULL, is called last, whether or not the body ran. */
cco_coroutine *cco_launch_with(cco_scheduler *scheduler, const char *name, cco_body body, void *argument,
                               cco_channel *mailbox, cco_action ended);
/* Prints a failure that nobody can be told of. `coroutine` may be NULL. */
void cco_report_failure(cco_coroutine *coroutine, cco_status status);

/* It opens when the promise is settled. */
cco_latch *cco_promise_latch(cco_promise *promise);
