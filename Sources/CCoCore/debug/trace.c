/* Beginning and ending traces, and the thread that writes them. Several may be open at once: the threads record each
 * event once (track.c), it is put into words once (slices.c), and every open file gets a copy (trace_file.c). */
#include "debug/trace.h"
#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* What a program that is killed may lose. */
#define WRITING_INTERVAL (50 * CCO_MILLISECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest, and every track's writer */
static cco_trace_output output;
static bool has_writer;

static void for_each_track(void (*action)(const cco_trace_output *output, cco_track *track)) {
    for (cco_thread_slot *slot = atomic_load(&cco_tracks); slot; slot = slot->next) action(&output, (cco_track *)slot);
}

static void discard(const cco_trace_output *unused, cco_track *track) {
    (void)unused;
    cco_slices_discard(track);
}

static void *write_traces(void *unused) {
    for (;;) {
        pthread_mutex_lock(&lock);
        bool is_tracing = !LIST_EMPTY(&output.files);
        if (is_tracing) for_each_track(cco_slices_write);
        cco_trace *file;
        LIST_FOREACH (file, &output.files, link) cco_trace_file_flush(file);
        pthread_mutex_unlock(&lock);

        struct timespec next = cco_timespec(cco_clock() + (is_tracing ? WRITING_INTERVAL : 3600 * CCO_SECOND));
        sem_clockwait(&cco_tracks_need_reading, CLOCK_MONOTONIC, &next);
    }
    return unused;
}

static void before_fork(void) { pthread_mutex_lock(&lock); }

static void after_fork(void) { pthread_mutex_unlock(&lock); }

/* The child has no writer, and the files are its parent's. */
static void after_fork_in_child(void) {
    cco_tracks_stop();
    for (cco_trace *file; (file = LIST_FIRST(&output.files));) {
        LIST_REMOVE(file, link);
        file->is_parents = true;
        close(file->descriptor);
    }
    has_writer = false;
    after_fork();
}

static void prepare_once(void) {
    sem_init(&cco_tracks_need_reading, 0, 0);
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static void add(cco_trace *file) {
    if (LIST_EMPTY(&output.files)) {
        for_each_track(discard);
        output.process = getpid();
        output.start = cco_clock();
        cco_tracks_start();
    } else {
        for_each_track(cco_slices_cut);
    }
    LIST_INSERT_HEAD(&output.files, file, link);
    sem_post(&cco_tracks_need_reading);
}

cco_trace *cco_trace_begin(const char *path, int *failure) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    pthread_mutex_lock(&lock);
    if (!has_writer) has_writer = cco_spawn_quiet_thread("cokit-trace", write_traces) == CCO_OK;
    *failure = ENOMEM;
    cco_trace *file = has_writer ? cco_trace_file_open(path, failure) : NULL;
    if (file) add(file);
    pthread_mutex_unlock(&lock);
    if (file) cco_tracks_include_caller();
    return file;
}

int cco_trace_end(cco_trace *trace) {
    if (trace->is_parents) return 0;
    pthread_mutex_lock(&lock);
    if (LIST_FIRST(&output.files) == trace && !LIST_NEXT(trace, link)) cco_tracks_stop();
    for_each_track(cco_slices_cut);
    LIST_REMOVE(trace, link);
    int failure = cco_trace_file_close(trace);
    pthread_mutex_unlock(&lock);
    return failure;
}
