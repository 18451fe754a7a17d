#include "host/sched.h"
#include "sched/runner.h"
#include "task/scope.h"
#include "task/tree.h"

static bool is_not_actor(cco_coroutine *coroutine, void *unused) {
    (void)unused;
    return !coroutine->mailbox;
}

static bool is_any(cco_coroutine *coroutine, void *unused) {
    (void)unused;
    return coroutine != NULL;
}

/* Closes the actors among the wanted descendants and waits for them all. Returns whether there were any. */
static bool outlast(cco_region *region, bool (*wanted)(cco_coroutine *coroutine, void *context)) {
    cco_roster roster = cco_roster_gather(region, wanted, NULL);
    for (size_t i = 0; i < roster.count; i++) {
        if (roster.items[i]->mailbox) cco_channel_close(roster.items[i]->mailbox);
    }
    for (size_t i = 0; i < roster.count; i++) {
        cco_latch_wait_in(cco_coroutine_ended(roster.items[i]), &cco_root_region, "its descendants");
    }
    cco_roster_free(roster);
    return roster.count > 0;
}

void cco_descendants_enter(cco_frame *frame) { cco_region_enter(CCO_FRAME_AS(cco_region, frame), CCO_REGION_PLAIN); }

void cco_descendants_leave(cco_frame *frame, cco_descendants_fate fate) {
    cco_region *region = CCO_FRAME_AS(cco_region, frame);
    if (fate != CCO_DESCENDANTS_GO_ON) {
        bool can_wait = cco_coroutine_current() != NULL; /* not in a generator that is released outside a coroutine */
        if (fate == CCO_DESCENDANTS_CANCEL || !can_wait) cco_region_cancel(region);
        while (can_wait && (outlast(region, is_not_actor) || outlast(region, is_any))) continue;
    }
    cco_region_leave(region);
}

cco_status cco_call_with_descendants(cco_body body, void *context) {
    cco_frame frame;
    cco_descendants_enter(&frame);
    cco_status status = body(context);
    cco_descendants_leave(&frame, status == CCO_OK ? CCO_DESCENDANTS_FINISH : CCO_DESCENDANTS_CANCEL);
    return status;
}
