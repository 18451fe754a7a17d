#include "debug/stall.h"
#include "base/clock.h"
#include "debug/common.h"

#include <pthread.h>
#include <unistd.h>

enum { MOST_WAITING = 32 }; /* further stalls are reported without their stacks */
/* How long the program's exit waits for them. Not for ever: they may need a lock that the exiting thread holds. */
#define EXIT_DELAY (5 * CCO_SECOND)

static pid_t process;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest, and keeps the lines in order */
static pthread_cond_t has_changed = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, cco_stall) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static size_t waiting_count;
static cco_stall *last_named; /* the one that the latest line on stderr is about, if its stack is still to come */

static void discard(cco_stall *stall) {
    free(stall->label);
    free(stall);
}

static char *stack_of(const cco_stall *stall) {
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
        cco_stall *stall = STAILQ_FIRST(&waiting);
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

cco_status cco_stalls_start(void) {
    process = getpid();
    atexit(let_reports_finish);
    return cco_spawn_quiet_thread("cokit-stacks", print_stacks);
}

void cco_stall_report(cco_stall *stall) {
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
