/* Notices a run starting a thread or opening a file. The call goes ahead. The run is told, so that it can wait for the
 * thread before it moves the clock, and can name either if it fails. */
#undef _FORTIFY_SOURCE /* which would define `open` inline */
#include "originals.h"
#include "run.h"

#include <fcntl.h>
#include <stdarg.h>

typedef struct {
    void *(*main)(void *);
    void *argument;
    cco_simulation *held;
} thread_start;

static void end_thread(void *held) { cco_simulation_let_go(held); }

static void *run_thread(void *context) {
    thread_start start = *(thread_start *)context;
    free(context);
    void *result;
    pthread_cleanup_push(end_thread, start.held);
    result = start.main(start.argument);
    pthread_cleanup_pop(1);
    return result;
}

CCT_REPLACEMENT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *),
                                   void *argument) {
    cct_run *run = cct_run_of_thread;
    /* libdispatch's workers outlive what they were started for. */
    if (!run || !cct_is_inside() || cct_origin_of((void *)main) == CCT_IN_DISPATCH) {
        return CCT_ORIGINAL(pthread_create)(thread, attributes, main, argument);
    }
    cct_run_note_escape(run, CCT_ESCAPE_THREAD, NULL, NULL);
    cco_simulation_hold_for_host(run->simulation);
    thread_start *start = CCT_NEW(thread_start, main, argument, run->simulation);
    int failure = CCT_ORIGINAL(pthread_create)(thread, attributes, run_thread, start);
    if (failure) {
        cco_simulation_let_go(run->simulation);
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
    if (cct_run_of_thread && cct_is_inside() && !is_system_file(path)) {
        cct_run_note_escape(cct_run_of_thread, CCT_ESCAPE_FILE, path, NULL);
    }
    return CCT_ORIGINAL(open)(path, flags, mode);
}
