/* The environment variables that switch the tools on. One that makes no sense is reported, and the program goes on. */
#include "base/clock.h"
#include "base/events.h"
#include "debug/common.h"
#include "host/debug.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#define LONGEST_LIMIT (86400 * CCO_SECOND)

static sem_t dump_requests;
static int dump_signal;
static cco_trace *whole_run;

/* 0 if it is none. */
static int64_t parse_duration(const char *text) {
    char *unit;
    double nanoseconds = strtod(text, &unit);
    unit += strspn(unit, " ");
    bool is_known = strcmp(unit, "s") == 0 || strcmp(unit, "ms") == 0 || strcmp(unit, "us") == 0;
    if (!is_known) return 0;
    nanoseconds *= (double)(*unit == 's' ? CCO_SECOND : *unit == 'm' ? CCO_MILLISECOND : CCO_MICROSECOND);
    return nanoseconds >= 1 && nanoseconds <= LONGEST_LIMIT ? (int64_t)nanoseconds : 0;
}

static void start_watch(const char *value) {
    int64_t limit = parse_duration(value);
    if (!limit) {
        cco_say("COKIT_WATCH=%s is ignored: give a time of up to a day, such as 50ms or 2s\n", value);
    } else if (cco_watch_start(limit) != CCO_OK) {
        cco_say("COKIT_WATCH is ignored: %s\n", cco_take_reason());
    }
}

/* 0 if it is none. */
static int parse_signal(const char *text) {
    char *rest;
    long number = strtol(text, &rest, 10);
    if (!*rest) return number > 0 && number < NSIG ? (int)number : 0;
    if (strncasecmp(text, "SIG", 3) == 0) text += 3;
    for (int candidate = 1; candidate < NSIG; candidate++) {
        const char *name = sigabbrev_np(candidate);
        if (name && strcasecmp(name, text) == 0) return candidate;
    }
    return 0;
}

static void request_dump(int signal_number) {
    (void)signal_number;
    int interrupted_errno = errno;
    sem_post(&dump_requests);
    errno = interrupted_errno;
}

static void mask_dump_signal(int how) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, dump_signal);
    pthread_sigmask(how, &only, NULL);
}

static void *serve_dumps(void *unused) {
    mask_dump_signal(SIG_UNBLOCK);
    for (;;) {
        if (sem_wait(&dump_requests) != 0) continue;
        char *dump = cco_dump();
        cco_say("%s\n%s", *dump ? "the live coroutines are:" : "no coroutine is live", dump);
        free(dump);
    }
    return unused;
}

static void start_dumps(const char *value) {
    dump_signal = parse_signal(value);
    /* A fault would come again as soon as the handler returned. */
    bool is_fault = dump_signal == SIGSEGV || dump_signal == SIGBUS || dump_signal == SIGILL || dump_signal == SIGFPE ||
                    dump_signal == SIGTRAP;
    sem_init(&dump_requests, 0, 0);
    struct sigaction action = {.sa_handler = request_dump, .sa_flags = SA_RESTART | SA_ONSTACK};
    if (is_fault || sigaction(dump_signal, &action, NULL) != 0) {
        cco_say("COKIT_DUMP=%s is ignored: give a signal that can be caught, such as QUIT or USR1\n", value);
    } else if (cco_spawn_quiet_thread("cokit-dump", serve_dumps) != CCO_OK) {
        cco_say("COKIT_DUMP is ignored: %s\n", cco_take_reason());
    } else {
        /* Later threads inherit this, so the signal goes to the dump's own thread and cuts no other's sleep short. */
        mask_dump_signal(SIG_BLOCK);
    }
}

static void end_trace(void) {
    int failure = cco_trace_end(whole_run);
    if (failure) cco_say("the trace for COKIT_TRACE is cut short: %s\n", cco_trace_explain(failure));
}

static void start_trace(const char *path) {
    int failure;
    whole_run = cco_trace_begin(path, &failure);
    char *own_path;
    /* A child process inherits the variable, and must leave its parent's file alone. */
    if (!whole_run && failure == EWOULDBLOCK && asprintf(&own_path, "%s.%d", path, getpid()) > 0) {
        whole_run = cco_trace_begin(own_path, &failure);
        free(own_path);
    }
    if (whole_run) {
        atexit(end_trace);
    } else {
        cco_say("COKIT_TRACE=%s is ignored: %s\n", path, cco_trace_explain(failure));
    }
}

static void start_if_set(const char *variable, void (*start)(const char *value)) {
    const char *value = secure_getenv(variable);
    if (value && *value) start(value);
}

void cco_read_switches(void) {
    start_if_set("COKIT_DUMP", start_dumps);
    start_if_set("COKIT_WATCH", start_watch);
    start_if_set("COKIT_TRACE", start_trace);
}
