#include "base/base.h"
#include "base/system.h"
#include "base/text.h"
#include "base/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

void cco_die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("CoKit: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *cco_checked(void *allocation) {
    if (CCO_UNLIKELY(!allocation)) cco_die("out of memory");
    return allocation;
}

void *cco_allocate_zeroed(size_t size, size_t alignment) {
    size_t rounded = (size + alignment - 1) & ~(alignment - 1);
    return memset(cco_checked(aligned_alloc(alignment, rounded)), 0, rounded);
}

cco_status cco_refuse(cco_status status, const char *reason) {
    cco_this_thread()->reason = reason;
    return status;
}

cco_status cco_refuse_with_text(cco_status status, char *reason) {
    cco_thread *thread = cco_this_thread();
    free(thread->reason_text);
    thread->reason_text = reason;
    return cco_refuse(status, reason);
}

const char *cco_take_reason(void) {
    cco_thread *thread = cco_this_thread();
    const char *reason = thread->reason;
    thread->reason = NULL;
    return reason;
}

const char *cco_status_name(cco_status status) {
    switch (status) {
    case CCO_OK: return "ok";
    case CCO_CANCELLED: return "cancelled";
    case CCO_TIMED_OUT: return "timed out";
    case CCO_CLOSED: return "closed";
    case CCO_WOULD_WAIT: return "would wait";
    case CCO_ABANDONED: return "abandoned";
    case CCO_OUTSIDE_COROUTINE: return "outside a coroutine";
    case CCO_TYPE_MISMATCH: return "type mismatch";
    case CCO_DEADLOCK: return "deadlock";
    case CCO_OUT_OF_RESOURCES: return "out of resources";
    case CCO_MISUSE: return "misuse";
    case CCO_FAILED: return "failed";
    }
    return "unknown status";
}

bool cco_fallback_forced(const char *name) {
    const char *forced = secure_getenv("COKIT_FALLBACKS");
    return forced && strstr(forced, name);
}

cco_status cco_spawn_thread(const char *name, void *stack, void *(*main)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, CCO_THREAD_STACK_SIZE);
    if (stack) pthread_attr_setstack(&attributes, stack, CCO_THREAD_STACK_SIZE);
    pthread_t thread;
    int failure = cco_system.pthread_create(&thread, &attributes, main, argument);
    pthread_attr_destroy(&attributes);
    if (failure) return cco_refuse(CCO_OUT_OF_RESOURCES, "a thread could not be started; see ulimit -u and ulimit -v");
    if (name) pthread_setname_np(thread, name);
    pthread_detach(thread);
    return CCO_OK;
}

bool cco_read_file(char *text, size_t size, const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : syscall(SYS_read, file, text, size - 1); /* CoNonblocking's read may suspend */
    if (file >= 0) close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}
