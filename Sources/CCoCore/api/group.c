/* A group for C: the engine's group, and its first failure. */
#include "api/api.h"

/* On the heap, and freed with the group: a generator that is released inside a group does not wait for its members. */
typedef struct {
    cco_scheduler *pool;
    _Atomic cco_status failure;
} owner;

typedef struct {
    cco_group *group;
    cco_body body;
    void *argument;
    cco_action release;
} member;

/* A later failure has nobody to be returned to, so it is printed. */
static void note_ending(cco_group *group, cco_status status, bool is_cancelled) {
    if (status == CCO_OK || (status == CCO_CANCELLED && is_cancelled)) return;
    owner *self = *cco_group_owner(group);
    cco_status none = CCO_OK;
    if (atomic_compare_exchange_strong(&self->failure, &none, status)) {
        cco_group_cancel(group);
    } else {
        cco_report_failure(cco_coroutine_current(), status);
    }
}

static void enter(void *context, cco_status refusal) {
    member self = *(member *)context;
    free(context);
    cco_status status = refusal == CCO_OK ? self.body(self.argument) : refusal;
    note_ending(self.group, status, refusal == CCO_CANCELLED || cco_is_cancelled());
    if (self.release) self.release(self.argument);
}

cco_status cco_with_group(cco_scheduler *pool, size_t limit, cco_status (*body)(cco_group *group, void *argument),
                          void *argument) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    owner *self = cco_checked(malloc(sizeof *self));
    *self = (owner){pool, CCO_OK};
    cco_group *group = cco_group_enter(limit);
    *cco_group_owner(group) = self;
    status = body(group, argument);
    note_ending(group, status, cco_is_cancelled());
    status = cco_group_leave(group);
    if (self->failure != CCO_OK) status = self->failure;
    cco_group_release(group);
    return status;
}

cco_status cco_group_launch(cco_group *group, const char *name, cco_body body, void *argument,
                            void (*release)(void *argument)) {
    cco_status status = cco_group_admit(group);
    if (status != CCO_OK) {
        if (release) release(argument);
        return status;
    }
    member *launched = cco_checked(malloc(sizeof *launched));
    *launched = (member){group, body, argument, release};
    cco_launch_options options = {.entry = enter, .context = launched, .site = {"cco_group_launch", 0}, .group = group};
    owner *self = *cco_group_owner(group);
    cco_coroutine_start(cco_coroutine_create(&options, name), self->pool, CCO_START_LATER);
    return CCO_OK;
}
