/* What is read and written of Swift's own records of jobs and Tasks. cct_task_layout_is_known checks it. */
#pragma once

#include "cco_testing.h"

#define SWIFT_CALL __attribute__((swiftcall))
#define SWIFT_ASYNC_CALL __attribute__((swiftasynccall))
#define SWIFT_SELF __attribute__((swift_context))
#define SWIFT_RESULT __attribute__((swift_indirect_result))
#define SWIFT_CONTEXT __attribute__((swift_async_context))

/* An async function's frame. */
typedef struct cct_context {
    struct cct_context *parent;
    void *resume_parent;
} cct_context;

typedef SWIFT_ASYNC_CALL void (*cct_resume)(SWIFT_CONTEXT cct_context *context);

typedef struct {
    void *header[2];
    void *next_waiting;
    void *queue_link; /* the runtime clears it whenever it hands the job to an executor */
    uint32_t flags;
    uint32_t id;
    void *voucher;
    _Atomic uint64_t owner; /* the runtime reserves this word and leaves it 0; see tasks.h */
    cct_resume resume;
    cct_context *context; /* only in a Task */
} cct_job;

enum { CCT_KIND_TASK = 0, CCT_KIND_ACTOR_FIRST = 192, CCT_KIND_ACTOR_LAST = 194, CCT_KIND_YIELD = 195 };
enum { CCT_IS_CHILD = 1 << 24, CCT_IS_FUTURE = 1 << 25, CCT_IS_IN_GROUP = 1 << 26, CCT_IS_ASYNC_LET = 1 << 28 };
/* Among the flags that a Task is created with. */
enum { CCT_CREATE_WITH_LOCALS = 1 << 10, CCT_CREATE_ENQUEUED = 1 << 12 };

/* One of the options that a Task is created with. */
typedef struct cct_option {
    size_t flags; /* the low byte is its kind */
    const struct cct_option *next;
} cct_option;

enum { CCT_OPTION_GROUP = 1, CCT_OPTION_ASYNC_LET = 2, CCT_OPTION_ASYNC_LET_WITH_BUFFER = 3 };
enum { CCT_OPTION_UNOWNED_EXECUTOR = 5, CCT_OPTION_OWNED_EXECUTOR = 6 };

static inline unsigned cct_kind_of(const cct_job *job) { return job->flags & 0xff; }

/* NULL unless it is a child Task. */
cct_job *cct_parent_of(const cct_job *task);
bool cct_task_has_started(const cct_job *task);
bool cct_task_is_finished(const cct_job *task);
/* For a Task that is neither running elsewhere nor finished. */
void cct_async_backtrace(cct_resume resume, const cct_context *context, cco_place *place);

SWIFT_CALL cct_job *swift_task_getCurrent(void);
SWIFT_CALL cct_executor swift_task_getCurrentExecutor(void);
SWIFT_CALL void *swift_task_alloc(size_t size);
SWIFT_CALL void swift_task_dealloc(void *allocated);
SWIFT_CALL void swift_task_enqueueGlobal(cct_job *job);
SWIFT_CALL void swift_task_enqueueMainExecutor(cct_job *job);
SWIFT_CALL const char *swift_task_getCurrentTaskName(void);
SWIFT_CALL void swift_job_run(cct_job *job, void *identity, uintptr_t implementation);
SWIFT_CALL void swift_job_run_on_serial_and_task_executor(cct_job *job, void *identity, uintptr_t implementation,
                                                          void *task_executor, uintptr_t task_implementation);
SWIFT_CALL void swift_task_cancel(cct_job *task);
void *swift_retain(void *object);
void swift_release(void *object);
