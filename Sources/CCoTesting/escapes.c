/* Notices a run handing work to a DispatchQueue or a thread, or opening a file. The call goes ahead. The run is told,
 * so that it can wait for that work before it moves the clock, and can name it if it fails. */
#undef _FORTIFY_SOURCE /* which would define `open` inline */
#include "originals.h"
#include "run.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* libdispatch's own declarations need a language extension. A block is a pointer here. */
void dispatch_async(void *queue, void *work);
void dispatch_barrier_async(void *queue, void *work);
void dispatch_group_async(void *group, void *queue, void *work);
void dispatch_after(uint64_t when, void *queue, void *work);
void dispatch_async_f(void *queue, void *context, void (*function)(void *));
void dispatch_barrier_async_f(void *queue, void *context, void (*function)(void *));
void dispatch_group_async_f(void *group, void *queue, void *context, void (*function)(void *));
uint64_t dispatch_time(uint64_t when, int64_t delta);
const char *dispatch_queue_get_label(void *queue);
void dispatch_retain(void *object);
void dispatch_release(void *object);
void *copy_block(const void *block) __asm__("_Block_copy");
void release_block(const void *block) __asm__("_Block_release");

/* The layout that the blocks ABI fixes. */
typedef struct block {
    void *class;
    int flags;
    int reserved;
    void (*invoke)(struct block *self);
    const void *descriptor;
} block;

typedef struct {
    void *queue;
    void *block;
    uint32_t serial;
} queued_work;

typedef struct {
    void *(*main)(void *);
    void *argument;
    uint32_t serial;
} thread_start;

static cct_run *escaping_run(void) { return cct_is_inside() ? cct_run_of_thread : NULL; }

static queued_work *wrap(cct_run *run, void *queue, void *work) {
    cct_run_note_escape(run, CCT_ESCAPE_QUEUE, dispatch_queue_get_label(queue), cct_backtrace());
    queued_work *wrapped = malloc(sizeof *wrapped);
    if (!wrapped) abort();
    *wrapped = (queued_work){queue, copy_block(work), run->serial};
    return wrapped;
}

static void run_queued(void *context) {
    queued_work work = *(queued_work *)context;
    free(context);
    ((block *)work.block)->invoke(work.block);
    release_block(work.block);
    cct_run_end_outside_work(work.serial);
}

CCT_WEAK_REPLACEMENT void dispatch_async(void *queue, void *work) {
    cct_run *run = escaping_run();
    if (!run) return CCT_ORIGINAL(dispatch_async)(queue, work);
    run->outside_work++;
    dispatch_async_f(queue, wrap(run, queue, work), run_queued);
}

CCT_WEAK_REPLACEMENT void dispatch_barrier_async(void *queue, void *work) {
    cct_run *run = escaping_run();
    if (!run) return CCT_ORIGINAL(dispatch_barrier_async)(queue, work);
    run->outside_work++;
    dispatch_barrier_async_f(queue, wrap(run, queue, work), run_queued);
}

CCT_WEAK_REPLACEMENT void dispatch_group_async(void *group, void *queue, void *work) {
    cct_run *run = escaping_run();
    if (!run) return CCT_ORIGINAL(dispatch_group_async)(group, queue, work);
    run->outside_work++;
    dispatch_group_async_f(group, queue, wrap(run, queue, work), run_queued);
}

static void queue_now(void *context) {
    void *queue = ((queued_work *)context)->queue;
    cct_run_of_thread->outside_work++;
    dispatch_async_f(queue, context, run_queued);
    dispatch_release(queue);
}

/* The delay passes in virtual time. `when` was reckoned from the real clock a moment ago, hence the rounding. */
CCT_WEAK_REPLACEMENT void dispatch_after(uint64_t when, void *queue, void *work) {
    cct_run *run = escaping_run();
    bool is_uptime = (int64_t)when >= 0; /* the rest are dates, and "never" */
    if (!run || !is_uptime) return CCT_ORIGINAL(dispatch_after)(when, queue, work);
    int64_t milliseconds = ((int64_t)when - (int64_t)dispatch_time(0, 0)) / CCO_MILLISECOND + 1;
    dispatch_retain(queue);
    cco_exploration_after(run->exploration, milliseconds * CCO_MILLISECOND, queue_now, wrap(run, queue, work));
}

static void end_thread(void *serial) { cct_run_end_outside_work((uint32_t)(uintptr_t)serial); }

static void *run_thread(void *context) {
    thread_start start = *(thread_start *)context;
    free(context);
    void *result;
    pthread_cleanup_push(end_thread, (void *)(uintptr_t)start.serial);
    result = start.main(start.argument);
    pthread_cleanup_pop(1);
    return result;
}

CCT_REPLACEMENT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *),
                                   void *argument) {
    cct_run *run = cct_run_of_thread ? escaping_run() : NULL;
    /* libdispatch's workers outlive what they were started for. */
    thread_start *start = run && !cct_is_in_libdispatch((void *)main) ? malloc(sizeof *start) : NULL;
    if (!start) return CCT_ORIGINAL(pthread_create)(thread, attributes, main, argument);
    *start = (thread_start){main, argument, run->serial};
    cct_run_note_escape(run, CCT_ESCAPE_THREAD, NULL, cct_backtrace());
    run->outside_work++;
    int failure = CCT_ORIGINAL(pthread_create)(thread, attributes, run_thread, start);
    if (failure) {
        run->outside_work--;
        free(start);
    }
    return failure;
}

/* Libraries read these to find time zones, locales and the number of CPUs. */
static bool is_system_file(const char *path) {
    static const char *const folders[] = {"/proc/", "/sys/", "/usr/", "/etc/", "/dev/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        if (strncmp(path, folders[i], strlen(folders[i])) == 0) return true;
    }
    return false;
}

CCT_REPLACEMENT int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    cct_run *run = cct_run_of_thread ? escaping_run() : NULL;
    if (run && !is_system_file(path)) cct_run_note_escape(run, CCT_ESCAPE_FILE, path, cct_backtrace());
    return CCT_ORIGINAL(open)(path, flags, mode);
}
