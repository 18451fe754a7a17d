/* The running coroutine, jobs and latches. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

cco_coroutine *CCO_NULLABLE cco_coroutine_current(void);
void cco_coroutine_retain(cco_coroutine *coroutine);

/* The host's part of a coroutine's record: for its creator before it starts, and then for its own code and entry. */
typedef struct {
    void *CCO_NULLABLE body[4]; /* where the creator can leave it for the entry, which saves an allocation */
    void *CCO_NULLABLE handle;  /* a retained Swift object, which is released when the coroutine ends */
} cco_room;
enum { CCO_ROOM_OFFSET = 48 };
static inline cco_room *cco_coroutine_room(cco_coroutine *coroutine) {
    return (cco_room *)(void *)((char *)coroutine + CCO_ROOM_OFFSET);
}

/* The priority of the Task that the calling coroutine, or an ancestor, was launched from. 0 if there was none. */
uint8_t cco_priority(void);
const char *CCO_NULLABLE cco_coroutine_name(cco_coroutine *coroutine);
cco_site cco_coroutine_site(cco_coroutine *coroutine);
bool cco_coroutine_is_finished(cco_coroutine *coroutine);
bool cco_coroutine_is_cancelled(cco_coroutine *coroutine);
cco_latch *cco_coroutine_ended(cco_coroutine *coroutine);
/* What every suspending call does first: checks for cancellation, and now and then lets the others run. */
cco_status cco_checkpoint(void);
/* The same, but it never suspends. */
cco_status cco_check_cancellation(void);

/* Between these two the thread behaves as if outside any coroutine. */
void cco_mask_enter(cco_frame *frame);
void cco_mask_leave(cco_frame *frame);
/* Calls `action` masked. When such calls nest deeply it runs after its caller's action returns, not inside it. */
void cco_call_outside(cco_action action, void *context);

void cco_shield_enter(cco_frame *frame);
void cco_shield_leave(cco_frame *frame);

/* ---- What a loop that could not throw has left pending; see task/scope.c ---- */

/* What a suspending call returns, having done nothing, until the error is taken. Only Swift code leaves one. */
static const cco_status CCO_ERROR_PENDING = (cco_status)(CCO_FAILED + 1);

/* Whether the calling code can keep an error. If not, it can between the next two, and must take it there. */
bool cco_pending_has_place(void);
void cco_catcher_enter(cco_frame *frame);
void cco_catcher_leave(cco_frame *frame);
/* `report` gets the error, now or later, if it comes to have no place or finds its place taken. */
void cco_pending_set(void *error, cco_action report);
void cco_pending_set_cancellation(void);
/* CCO_OK, CCO_ERROR_PENDING or CCO_CANCELLED. */
cco_status cco_pending_status(void);
void *CCO_NULLABLE cco_pending_peek(void);
void *CCO_NULLABLE cco_pending_take(void);

/* ---- Running ---- */

void cco_coroutine_resume(cco_coroutine *coroutine);
/* Ends one that has not been started, after telling its entry why. Any thread may call it. */
void cco_coroutine_refuse(cco_coroutine *coroutine, cco_status why);

/* A job is work that is no coroutine, such as a step of a Swift Task. It waits its turn among the coroutines of a pool,
 * of cco_run or of the simulator, and `body` is then called once, outside any coroutine. The caller keeps `scheduler`
 * alive for the length of this call. Any other kind of scheduler refuses with CCO_MISUSE. */
typedef void (*cco_job_body)(void *object, void *CCO_NULLABLE context);
cco_status cco_job_submit(cco_scheduler *scheduler, cco_job_body body, void *object, void *CCO_NULLABLE context);
/* The order in which a pool starts jobs. Coroutines have the default. */
typedef enum {
    CCO_PRIORITY_HIGH,
    CCO_PRIORITY_DEFAULT,
    CCO_PRIORITY_LOW,
    CCO_PRIORITY_BACKGROUND,
    CCO_PRIORITIES
} cco_priority_level;
/* The same for an object that is a Swift job, so that the watch and a trace can say which Task it is. */
cco_status cco_swift_job_submit(cco_scheduler *scheduler, cco_priority_level priority, cco_job_body body, void *job,
                                void *CCO_NULLABLE context);
/* The scheduler whose loop the calling thread is driving, even outside a coroutine. */
cco_scheduler *CCO_NULLABLE cco_scheduler_of_thread(void);

/* Between these two the calling coroutine returns to its thread after every wait. Where its scheduler cannot do that,
 * a wait is refused with CCO_MISUSE. They nest. */
void cco_pin_enter(cco_frame *frame);
void cco_pin_leave(cco_frame *frame);

/* Room for a latch inside its owner. It must not move between the next two calls. */
typedef struct {
    void *CCO_NULLABLE storage[5];
} cco_latch_room;
cco_latch *cco_latch_begin(cco_latch_room *room);
/* Observers still waiting complete with CCO_ABANDONED. */
void cco_latch_end(cco_latch *latch);
cco_status cco_latch_wait(cco_latch *latch);
/* Lends the latch's lock to its owner. Neither the engine nor user code may be called while it is held. */
void cco_latch_lock(cco_latch *latch);
void cco_latch_unlock(cco_latch *latch);
cco_status cco_latch_unlock_and_wait(cco_latch *latch);
/* So that it opens as its owner's state changes. Both unlock, and the second leaves it to the caller to wake. */
void cco_latch_open_locked(cco_latch *latch);
void *CCO_NULLABLE cco_latch_open_and_unlock(cco_latch *latch);
void cco_latch_wake(void *CCO_NULLABLE claimed);

CCO_HOST_END
