/* The running coroutine, jobs and latches. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

cco_coroutine *CCO_NULLABLE cco_coroutine_current(void);
void cco_coroutine_retain(cco_coroutine *coroutine);
/* For the coroutine's own code, and for its entry when the body does not run. */
void *CCO_NULLABLE cco_coroutine_handle(cco_coroutine *coroutine);
void cco_coroutine_set_handle(cco_coroutine *coroutine, void *handle);
/* A retained handle whose coroutine has ended and that nobody else has. It must go to cco_coroutine_renew. */
void *CCO_NULLABLE cco_handle_take_spare(void);
const char *CCO_NULLABLE cco_coroutine_name(cco_coroutine *coroutine);
cco_site cco_coroutine_site(cco_coroutine *coroutine);
bool cco_coroutine_is_finished(cco_coroutine *coroutine);
bool cco_coroutine_is_cancelled(cco_coroutine *coroutine);
cco_latch *cco_coroutine_ended(cco_coroutine *coroutine);
/* What every suspending call does first: checks for cancellation, and now and then lets the others run. */
cco_status cco_checkpoint(void);

/* Between these two the thread behaves as if outside any coroutine. */
void cco_mask_enter(cco_frame *frame);
void cco_mask_leave(cco_frame *frame);
/* Calls `action` masked. When such calls nest deeply it runs after its caller's action returns, not inside it. */
void cco_call_outside(cco_action action, void *context);

void cco_shield_enter(cco_frame *frame);
void cco_shield_leave(cco_frame *frame);
/* Notes that cancellation ended a loop that had no way to throw. */
void cco_note_cut_short(void);

void cco_coroutine_resume(cco_coroutine *coroutine);

/* A job is work that is no coroutine, such as a step of a Swift Task. It waits its turn among the coroutines of a pool,
 * of cco_run or of the simulator, and `body` is then called once, outside any coroutine. The caller keeps `scheduler`
 * alive for the length of this call. Any other kind of scheduler refuses with CCO_MISUSE. */
typedef void (*cco_job_body)(void *object, void *CCO_NULLABLE context);
cco_status cco_job_submit(cco_scheduler *scheduler, cco_job_body body, void *object, void *CCO_NULLABLE context);
/* The same for an object that is a Swift job, so that the watch and a trace can say which Task it is. */
cco_status cco_swift_job_submit(cco_scheduler *scheduler, cco_job_body body, void *job, void *CCO_NULLABLE context);
/* The scheduler whose loop the calling thread is driving, even outside a coroutine. */
cco_scheduler *CCO_NULLABLE cco_scheduler_of_thread(void);

/* Between these two the calling coroutine returns to its thread after every wait. Where its scheduler cannot do that,
 * a wait is refused with CCO_MISUSE. They nest. */
void cco_pin_enter(cco_frame *frame);
void cco_pin_leave(cco_frame *frame);

cco_latch *cco_latch_create(void);
/* Observers still waiting complete with CCO_ABANDONED. */
void cco_latch_free(cco_latch *latch);
cco_status cco_latch_wait(cco_latch *latch);
/* Lends the latch's lock to its owner. Neither the engine nor user code may be called while it is held. */
void cco_latch_lock(cco_latch *latch);
void cco_latch_unlock(cco_latch *latch);
/* With that lock held, so that it opens as its owner's state changes. Wake the result after the unlock. */
void *CCO_NULLABLE cco_latch_open_locked(cco_latch *latch);
void cco_latch_wake(void *CCO_NULLABLE claimed);

CCO_HOST_END
