/* A group is a region, a count of members, and a latch that opens when the count reaches zero.
 * Its limit is a channel of empty elements: a member takes a place by sending and gives it back by receiving. */
#include "host/sync.h"
#include "task/scope.h"
#include "task/wait.h"

struct cco_group {
    cco_region region; /* first; see cco_group_region */
    cco_latch emptied;
    size_t members; /* emptied.lock; the body counts as one, so 0 means that the group has ended */
    cco_channel *places;
    void *owner;
    bool can_wait;               /* for its members; if not, it takes none */
    _Atomic uint32_t references; /* its owner's, and one until the latch has opened */
};

/* Returns the count before the change. An ended group stays ended. */
CCO_INLINE size_t count_members(cco_group *group, int change) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&group->emptied.lock, thread);
    size_t before = group->members;
    if (before > 0) group->members += change;
    cco_lock_release(&group->emptied.lock, thread);
    return before;
}

CCO_INLINE void drop_member(cco_group *group) {
    if (count_members(group, -1) != 1) return;
    cco_latch_open(&group->emptied);
    cco_group_release(group);
}

cco_group *cco_group_enter(size_t limit) {
    cco_group *group = cco_object_create(sizeof *group);
    cco_latch_init(&group->emptied);
    group->members = 1;
    atomic_init(&group->references, 2);
    group->can_wait = cco_may_suspend(cco_this_thread()) == CCO_OK;
    cco_take_reason();
    if (limit > 0) {
        group->places = cco_channel_create(0, limit);
        cco_channel_name_waits(group->places, "a place in a group", "");
    }
    cco_region_enter(&group->region, CCO_REGION_PLAIN);
    return group;
}

cco_status cco_group_admit(cco_group *group) {
    if (count_members(group, 1) == 0) return cco_refuse(CCO_MISUSE, "this group has ended");
    cco_status status = CCO_OUTSIDE_COROUTINE;
    if (group->can_wait) status = group->places ? cco_channel_send(group->places, group) : cco_checkpoint();
    if (status != CCO_OK) drop_member(group);
    return status;
}

void cco_group_dismiss(cco_group *group) {
    if (group->places) cco_channel_try_receive(group->places, group);
    drop_member(group);
}

cco_status cco_group_leave(cco_group *group) {
    drop_member(group);
    cco_status status = cco_latch_wait_in(&group->emptied, &cco_root_region, "a group's members");
    if (status != CCO_OK) cco_group_cancel(group);
    cco_region_leave(&group->region);
    return cco_region_is_cancelled(cco_this_thread()->fiber->region) ? CCO_CANCELLED : status;
}

cco_latch *cco_group_emptied(cco_group *group) { return &group->emptied; }

void cco_group_cancel(cco_group *group) { cco_region_cancel(&group->region); }

void **cco_group_owner(cco_group *group) { return &group->owner; }

void cco_group_release(cco_group *group) {
    if (!cco_drop_reference(&group->references)) return;
    if (group->places) cco_channel_release(group->places);
    free(group->owner);
    cco_object_free(group);
}
