/* The watch. Each thread posts what it runs, under a serial number, and reads no clock. A thread of the watch's own
 * looks at the posts a few times in each limit, and reports a number that has stayed the same for too long. */
#include "base/clock.h"
#include "base/events.h"
#include "debug/common.h"
#include "debug/sample.h"
#include "debug/survey.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* ---- Printing ----
 *
 * A report's first line comes at once. Its stack comes from a second thread, since reading debug information can take
 * longer than the next stall lasts. */

typedef struct stall_report {
    STAILQ_ENTRY(stall_report) link;
    char *label;
    pid_t tid;
    int64_t held;
    cco_sample sample;
} stall_report;

enum { MOST_WAITING = 32 }; /* further stalls are reported without their stacks */
/* How long the program's exit waits for them. Not for ever: they may need a lock that the exiting thread holds. */
#define EXIT_DELAY (5 * CCO_SECOND)

static pid_t process;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest, and keeps the lines in order */
static pthread_cond_t has_changed = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, stall_report) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static size_t waiting_count;
static stall_report *last_named; /* the one that the latest line on stderr is about, if its stack is still to come */

static void discard(stall_report *stall) {
    free(stall->label);
    free(stall);
}

static char *stack_of(const stall_report *stall) {
    cco_text text;
    cco_frames frames;
    cco_symbols_lock();
    cco_sample_unwind(&stall->sample, &frames);
    cco_frames_write(&frames, 4, cco_text_begin(&text));
    cco_symbols_unlock();
    return cco_text_end(&text);
}

static void *print_stacks(void *unused) {
    pthread_mutex_lock(&lock);
    for (;;) {
        while (STAILQ_EMPTY(&waiting)) pthread_cond_wait(&has_changed, &lock);
        stall_report *stall = STAILQ_FIRST(&waiting);
        pthread_mutex_unlock(&lock);
        char *stack = stack_of(stall);
        pthread_mutex_lock(&lock);
        if (last_named != stall) cco_say("the stack of %s on thread %d was:\n", stall->label, stall->tid);
        last_named = NULL;
        dprintf(STDERR_FILENO, "%s", stack);
        free(stack);
        STAILQ_REMOVE_HEAD(&waiting, link);
        waiting_count--;
        discard(stall);
        pthread_cond_broadcast(&has_changed);
    }
    return unused;
}

static void let_reports_finish(void) {
    struct timespec until = cco_timespec(cco_read_clock(CLOCK_REALTIME) + EXIT_DELAY);
    if (getpid() != process || pthread_mutex_timedlock(&lock, &until) != 0) return;
    while (waiting_count > 0 && pthread_cond_timedwait(&has_changed, &lock, &until) == 0) continue;
    pthread_mutex_unlock(&lock);
}

static cco_status start_printing_stacks(void) {
    process = getpid();
    atexit(let_reports_finish);
    return cco_spawn_quiet_thread("cokit-stacks", print_stacks);
}

/* Frees it and its label. */
static void print_report(stall_report *stall) {
    static const char *const doing[] = {[CCO_THREAD_COMPUTES] = "computing",
                                        [CCO_THREAD_BLOCKS] = "blocked in a system call",
                                        [CCO_THREAD_AWAITS_LOCK] = "blocked on a lock, a semaphore or a condition"};
    pthread_mutex_lock(&lock);
    cco_say("%s has held thread %d for %s, and is %s\n", stall->label, stall->tid,
            cco_duration_in_words(stall->held).text, doing[stall->sample.state]);
    last_named = stall->sample.program_counter && waiting_count < MOST_WAITING ? stall : NULL;
    if (last_named) {
        STAILQ_INSERT_TAIL(&waiting, stall, link);
        waiting_count++;
        pthread_cond_broadcast(&has_changed);
    } else {
        discard(stall);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Watching ---- */

enum {
    LOOKS_PER_LIMIT = 4,
    DEEPEST_NESTING = 32 /* a run nested deeper is blamed on the one around it */
};
#define SHORTEST_PAUSE CCO_MILLISECOND

typedef struct {
    cco_coroutine *coroutine; /* NULL for a job */
    uint64_t task;
} run;

typedef struct {
    cco_thread_slot slot;
    cco_spin lock;
    _Atomic uint64_t serial;   /* written under `lock`; changes whenever a run begins or ends */
    unsigned depth;            /* `lock` */
    run runs[DEEPEST_NESTING]; /* `lock`, which keeps each coroutine alive: its end is posted before it is freed */
    pid_t tid;                 /* `lock` */
    clockid_t cpu_clock;       /* `lock` */

    /* The watcher's. */
    _Alignas(CCO_CACHE_LINE) uint64_t seen_serial;
    int64_t seen_at;
    int64_t cpu_time; /* at the second look at `seen_serial`, or -1 before that */
    bool is_settled;  /* idle, or reported */
} post;

static int64_t limit;
static _Atomic(cco_thread_slot *) posts;
static _Thread_local post *own_post;

/* A thread record, and so its post, passes to a new thread when one exits. */
CCO_NOINLINE static post *take_post(cco_thread *thread) {
    int earlier_errno = errno;
    post *mine = own_post = cco_thread_slot_find(&posts, thread, sizeof *mine);
    cco_spin_lock(&mine->lock);
    mine->tid = thread->tid;
    pthread_getcpuclockid(pthread_self(), &mine->cpu_clock);
    cco_spin_unlock(&mine->lock);
    cco_sample_allow();
    errno = earlier_errno;
    return mine;
}

static void observe(cco_thread *thread, cco_event event, void *subject) {
    bool begins = cco_event_begins_run(event);
    if (!begins && !cco_event_ends_run(event)) return;
    post *mine = own_post;
    if (CCO_UNLIKELY(!mine || mine->slot.thread != thread || mine->tid != thread->tid)) mine = take_post(thread);
    run next = event == CCO_EVENT_JOB_RUN ? (run){.task = cco_job_task(subject)} : (run){.coroutine = subject};
    cco_spin_lock(&mine->lock);
    if (begins && mine->depth < DEEPEST_NESTING) mine->runs[mine->depth] = next;
    if (begins || mine->depth > 0) mine->depth += begins ? 1 : -1;
    CCO_BUMP(mine->serial, 1);
    cco_spin_unlock(&mine->lock);
}

static char *label_of(run culprit) {
    cco_text label;
    FILE *out = cco_text_begin(&label);
    if (culprit.coroutine) {
        cco_coroutine_write_label(culprit.coroutine, out);
    } else {
        fputs(cco_task_name(culprit.task).text, out);
    }
    return cco_text_end(&label);
}

/* Returns whether it made a report. A thread that merely gets no CPU on a busy machine is not to blame. */
static bool report(post *other, run culprit, pid_t tid, clockid_t cpu_clock, int64_t cpu_used) {
    stall_report *stall = cco_checked(malloc(sizeof *stall));
    cco_sample_glance(&stall->sample, tid);
    bool is_starved = stall->sample.state == CCO_THREAD_COMPUTES && cpu_used < limit / LOOKS_PER_LIMIT;
    if (is_starved || CCO_LOAD(other->serial, relaxed) != other->seen_serial) {
        free(stall);
        return false;
    }
    stall->tid = tid;
    stall->held = cco_clock() - other->seen_at;
    cco_thread_state state = stall->sample.state;
    cco_sample_take(&stall->sample, tid, cpu_clock);
    if (CCO_LOAD(other->serial, relaxed) != other->seen_serial) { /* the run has ended, so the sample is another's */
        stall->sample.state = state;
        stall->sample.program_counter = 0;
    }
    stall->label = label_of(culprit);
    print_report(stall);
    return true;
}

static void look_at(post *other) {
    uint64_t serial = CCO_LOAD(other->serial, relaxed);
    if (serial != other->seen_serial) {
        other->seen_serial = serial;
        other->seen_at = cco_clock();
        other->cpu_time = -1;
        other->is_settled = false;
        return;
    }
    if (other->is_settled) return;
    cco_spin_lock(&other->lock);
    other->is_settled = other->depth == 0 || CCO_LOAD(other->serial, relaxed) != serial;
    unsigned depth = other->depth < DEEPEST_NESTING ? other->depth : DEEPEST_NESTING;
    run culprit = other->is_settled ? (run){0} : other->runs[depth - 1];
    if (culprit.coroutine) cco_coroutine_retain(culprit.coroutine);
    pid_t tid = other->tid;
    clockid_t cpu_clock = other->cpu_clock;
    cco_spin_unlock(&other->lock);

    struct timespec used;
    if (!other->is_settled && clock_gettime(cpu_clock, &used) == 0) {
        int64_t cpu_time = used.tv_sec * CCO_SECOND + used.tv_nsec;
        if (other->cpu_time < 0) other->cpu_time = cpu_time;
        if (cco_clock() - other->seen_at >= limit) {
            other->is_settled = report(other, culprit, tid, cpu_clock, cpu_time - other->cpu_time);
        }
    }
    if (culprit.coroutine) cco_release(culprit.coroutine);
}

static void *watch(void *unused) {
    int64_t pause = limit / LOOKS_PER_LIMIT > SHORTEST_PAUSE ? limit / LOOKS_PER_LIMIT : SHORTEST_PAUSE;
    for (struct timespec length = cco_timespec(pause);; nanosleep(&length, NULL)) {
        for (cco_thread_slot *slot = atomic_load(&posts); slot; slot = slot->next) look_at((post *)slot);
    }
    return unused;
}

static void stop_in_child(void) { cco_events_unsubscribe(CCO_TOOL_WATCH); }

cco_status cco_watch_start(int64_t nanoseconds) {
    limit = nanoseconds;
    cco_status status = start_printing_stacks();
    if (status == CCO_OK) status = cco_spawn_quiet_thread("cokit-watch", watch);
    if (status == CCO_OK) status = cco_cycles_watch(limit);
    if (status != CCO_OK) return status;
    pthread_atfork(NULL, NULL, stop_in_child);
    cco_events_subscribe(CCO_TOOL_WATCH, observe);
    return CCO_OK;
}
