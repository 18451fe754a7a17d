/* Schedulers that belong to someone else: a dispatch queue, or a Swift object. They have no loop and do not pin. */
#include "base/dispatch.h"
#include "fiber/swift_state.h"
#include "host/sched.h"
#include "task/scheduler.h"

typedef struct {
    cco_scheduler scheduler;
    _Atomic uint32_t references; /* its creator's, and one for each coroutine on it */
    void *object;
    void (*submit)(void *object, cco_coroutine *coroutine); /* NULL for a queue */
} executor;

static cco_status admit(cco_scheduler *scheduler) {
    atomic_fetch_add_explicit(&((executor *)scheduler)->references, 1, memory_order_relaxed);
    return CCO_OK;
}

static void resume(void *coroutine) { cco_coroutine_resume(coroutine); }

static void submit_to_owner(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    executor *self = (executor *)scheduler;
    if (at_once) return;
    if (!self->submit) {
        cco_dispatch_submit(self->object, resume, coroutine);
        return;
    }
    admit(scheduler); /* the coroutine may end, and drop the last reference, while the object is still in its call */
    cco_frame frame;
    cco_mask_enter(&frame);
    self->submit(self->object, coroutine);
    cco_mask_leave(&frame);
    cco_executor_release(scheduler);
}

static void dismiss(cco_scheduler *scheduler, cco_loop *loop) {
    (void)loop;
    cco_executor_release(scheduler);
}

cco_scheduler *cco_executor_create(void (*submit)(void *object, cco_coroutine *coroutine), void *object,
                                   const void *identity) {
    static const cco_scheduler_kind kind = {admit, submit_to_owner, dismiss, NULL, NULL};
    executor *self = cco_object_create(sizeof *self);
    self->scheduler = (cco_scheduler){&kind, identity};
    atomic_init(&self->references, 1);
    self->object = object;
    self->submit = submit;
    return &self->scheduler;
}

cco_scheduler *cco_executor_for_queue(void *dispatch_queue) {
    cco_dispatch_retain(dispatch_queue);
    return cco_executor_create(NULL, dispatch_queue, dispatch_queue);
}

void cco_executor_release(cco_scheduler *scheduler) {
    executor *self = (executor *)scheduler;
    if (!cco_drop_reference(&self->references)) return;
    if (self->submit) {
        cco_swift_release(self->object);
    } else {
        cco_dispatch_release(self->object);
    }
    cco_object_free(self);
}
