/* Types that every layer shares. */
#pragma once

#include "../cco.h"

#ifdef __clang__
#define CCO_HOST_BEGIN                                                                                                 \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wnullability-extension\"")                   \
        _Pragma("clang assume_nonnull begin")
#define CCO_HOST_END _Pragma("clang assume_nonnull end") _Pragma("clang diagnostic pop")
#define CCO_NULLABLE _Nullable
#define CCO_NONNULL _Nonnull
#else
#define CCO_HOST_BEGIN
#define CCO_HOST_END
#define CCO_NULLABLE
#define CCO_NONNULL
#endif

CCO_HOST_BEGIN

typedef struct cco_latch cco_latch;
typedef struct cco_observer cco_observer;
typedef struct cco_descriptor cco_descriptor;

typedef void (*cco_action)(void *context);
/* Called exactly once. For a coroutine or generator, any status but CCO_OK says why its body must not run. */
typedef void (*cco_completion)(void *context, cco_status status);

/* Why the call that just failed on this thread did so, if there is more to say than its status. Clears it. */
const char *CCO_NULLABLE cco_take_reason(void);

typedef enum { CCO_COUNT_COROUTINES, CCO_COUNT_STACKS, CCO_COUNT_OBJECTS, CCO_COUNT_KINDS } cco_count;
/* Exact only while nothing else runs. */
long cco_census(cco_count kind);

typedef struct {
    const char *file; /* static */
    uint32_t line;
} cco_site;

typedef enum { CCO_READ, CCO_WRITE } cco_direction;

/* Room in the caller's frame for a deadline, a shield, a visit or a mask. It must not move until it is left. */
typedef struct {
    void *CCO_NULLABLE storage[18];
} cco_frame;

typedef struct {
    size_t size;
    size_t alignment;
    void *CCO_NULLABLE type;
    void (*CCO_NULLABLE move)(void *type, void *to, void *from); /* NULL: copying the bytes moves it */
    void (*CCO_NULLABLE destroy)(void *type, void *element);     /* NULL: there is nothing to release */
} cco_element;

void *CCO_NULLABLE cco_dispatch_main_queue(void);
/* Whether the main queue can run nothing else until the calling code returns. It may run the queue's blocks. */
bool cco_caller_holds_main_queue(void);

/* Has the background thread, which must have been started, call `action`. That must be brief, and cannot be called off.
 * A worker would not do: a Task that computes there would hold up the sleep that is meant to time it out. */
void cco_background_call_after(int64_t delay, cco_action action, void *context);

/* For a library that replaces functions of the C library, to call before main. See base/system.h. */
void cco_bypass_replacements(void *CCO_NONNULL (*CCO_NONNULL find_original)(const char *name));

/* From 0 up to 1, and the same for each run of a simulation with one seed. */
double cco_random_fraction(void);

CCO_HOST_END
