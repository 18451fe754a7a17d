/* Putting off the callbacks of cco_call_outside, for code that must wake waiters where no user code may run. */
#pragma once

#include "base/thread.h"

/* Between these two, cco_call_outside only queues its calls. The second returns them, or NULL if there were none. */
cco_callbacks cco_callbacks_put_off(void);
cco_deferred *cco_callbacks_resume(cco_callbacks outer);
/* Makes those calls and frees them. It has the shape of a job's body. */
void cco_callbacks_run(void *calls, void *unused);
