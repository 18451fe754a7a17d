#include "task_layout.h"

#include <stdatomic.h>

/* The runtime publishes these for debuggers. */
extern const uint32_t runtime_layout_version __asm__("_swift_concurrency_debug_internal_layout_version");
extern const size_t runtime_task_size __asm__("_swift_concurrency_debug_asyncTaskSize");
extern const cct_resume runtime_future_start __asm__("_swift_concurrency_debug_future_adapter");
extern const cct_resume runtime_plain_start __asm__("_swift_concurrency_debug_non_future_adapter");

enum { KNOWN_LAYOUT_VERSION = 1 };

bool cct_task_has_started(const cct_job *task) {
    return task->resume != runtime_future_start && task->resume != runtime_plain_start;
}

/* After the Task come the parts for a child, for a group's member and for a result, as far as it has them. The last
 * opens with a list of waiters, whose low bits say whether the result is in. */
bool cct_task_is_finished(const cct_job *task) {
    if (!(task->flags & CCT_IS_FUTURE)) return true; /* there is no telling, and this answer is the safe one */
    size_t words = (task->flags & CCT_IS_CHILD ? 2 : 0) + (task->flags & CCT_IS_IN_GROUP ? 1 : 0);
    return atomic_load((_Atomic uintptr_t *)((char *)task + runtime_task_size) + words) & 3;
}

cct_job *cct_parent_of(const cct_job *task) {
    return task->flags & CCT_IS_CHILD ? *(cct_job **)((char *)task + runtime_task_size) : NULL;
}

bool cct_task_layout_is_known(void) {
    cct_job *task = swift_task_getCurrent();
    return runtime_layout_version == KNOWN_LAYOUT_VERSION && task && cct_kind_of(task) == CCT_KIND_TASK &&
           task->owner == 0 && !cct_task_is_finished(task);
}

void cct_async_backtrace(cct_resume resume, const cct_context *context, cco_place *place) {
    place->addresses[0] = (uintptr_t)resume;
    for (place->count = 1; context && context->parent && place->count < CCO_PLACE_FRAMES; context = context->parent) {
        place->addresses[place->count++] = (uintptr_t)context->resume_parent;
    }
}
