/* libdispatch, whose own declarations need a language extension. A block is a pointer here. */
#pragma once

#include "waits.h"

#define CCT_DISPATCH_NOW UINT64_C(0)
#define CCT_DISPATCH_FOREVER UINT64_MAX

void dispatch_async(void *queue, void *block);
void dispatch_after_f(uint64_t when, void *queue, void *context, void (*function)(void *));
uint64_t dispatch_time(uint64_t when, int64_t delta);
void *dispatch_get_global_queue(intptr_t priority, uintptr_t flags);
const char *dispatch_queue_get_label(void *queue);
void dispatch_group_enter(void *group);
void dispatch_group_leave(void *group);
void dispatch_retain(void *object);
void dispatch_release(void *object);
void dispatch_suspend(void *object);
void dispatch_resume(void *object);
void *cct_copy_block(const void *block) __asm__("_Block_copy");
void cct_release_block(const void *block) __asm__("_Block_release");

/* The layout that the blocks ABI fixes. */
typedef struct cct_block {
    void *class;
    int flags;
    int reserved;
    void (*invoke)(struct cct_block *self);
    const void *descriptor;
} cct_block;

/* The calling code's thread, if its call to libdispatch is to be simulated. That library's calls to itself are not. */
static inline cct_thread *cct_dispatching_thread(const void *caller) {
    return cct_current_thread && cct_origin_of(caller) != CCT_IN_DISPATCH ? cct_thread_inside() : NULL;
}

/* In dispatch_waits.c: how far ahead a dispatch_time_t is on the calling code's clocks, or CCT_NEVER. */
int64_t cct_dispatch_delay(uint64_t when);

/* In queues.c. These return false, having done nothing, if the run has no count of that queue's suspensions to change.
 */
bool cct_queue_suspend(cct_run *run, void *queue);
bool cct_queue_resume(cct_run *run, void *queue);
/* Whether the calling code is inside a run, and on its main queue. */
bool cct_is_on_main_queue(void);
void cct_queues_clear(cct_run *run);

/* In timer_sources.c: a chore for when a run winds up, and a call for when it ends. */
void cct_timer_sources_stop(void *context);
void cct_timer_sources_clear(cct_run *run);
