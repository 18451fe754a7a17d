/* Stacks, and Swift's per-thread state; see fiber/swift_state.c. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

/* Walks the calling code's own stack from a frame pointer, which may be nonsense, and reads nothing below
 * `stack_pointer`. Writes an address within each call, innermost first, and returns how many. Safe in a signal handler.
 */
size_t cco_backtrace(uintptr_t stack_pointer, uintptr_t frame_pointer, uintptr_t *addresses, size_t capacity);

/* Call inside a Task. `bind(inside, context)` calls `inside` with the TaskLocal `key` bound; `is_bound` reads it. */
void cco_swift_probe(void (*bind)(cco_action inside, void *context), bool (*is_bound)(void), const void *key);
/* Stops the process unless the probe has found all that a switch must swap. `version` is Swift's, for the message. */
void cco_swift_require_words(const char *version);

/* An unchanging copy of the task-local values that some code had bound. */
typedef struct cco_task_locals cco_task_locals;

/* Those of the calling code, to release. NULL if it has none. */
cco_task_locals *CCO_NULLABLE cco_task_locals_capture(void);
/* Calls `entry` with CCO_OK and with them bound, and releases them. The caller is in no Task, and has bound none. */
void cco_task_locals_call(cco_task_locals *locals, cco_completion entry, void *context);
/* It may run a value's deinit. */
void cco_task_locals_release(cco_task_locals *locals);

/* Whether the calling code is isolated to the serial executor that these two words name. */
bool cco_swift_is_on_executor(const void *CCO_NULLABLE identity, uintptr_t implementation);
/* Whether the calling code is a Task's, or is a coroutine on a thread that a Task's code has lent out. */
bool cco_thread_is_in_task(void);

CCO_HOST_END
