/* Beginning and ending traces, and the thread that writes them. Several may be open at once: the threads record each
 * event once (track.c), it is put into words once (slices.c), and every open file gets a copy (trace_file.c). */
#include "base/clock.h"
#include "debug/common.h"
#include "debug/slices.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* What a program that is killed may lose. */
#define WRITING_INTERVAL (50 * CCO_MILLISECOND)
/* Gives the counter's rate to about five digits. */
#define CALIBRATION_TIME (2 * CCO_MILLISECOND)

typedef struct {
    uint64_t ticks;
    int64_t time;
} reading;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest, and every track's writer */
static cco_trace_output output;
static bool has_writer;

/* The closest of a few tries, since the thread may lose its CPU between the two clocks. */
static reading read_both_clocks(void) {
    reading best = {0};
    for (uint64_t try = 0, least_gap = UINT64_MAX; try < 5; try++) {
        reading now = {.ticks = cco_ticks()};
        now.time = cco_read_clock(CLOCK_MONOTONIC_RAW);
        uint64_t gap = cco_ticks() - now.ticks;
        if (gap < least_gap) {
            least_gap = gap;
            best = now;
        }
    }
    return best;
}

static double measure_tick(void) {
    reading first = read_both_clocks();
    for (struct timespec left = cco_timespec(CALIBRATION_TIME); nanosleep(&left, &left) != 0;) continue;
    reading last = read_both_clocks();
    return (double)(last.time - first.time) / (double)(last.ticks - first.ticks);
}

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
    output.nanoseconds_per_tick = measure_tick();
    sem_init(&cco_tracks_need_reading, 0, 0);
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static void add(cco_trace *file) {
    if (LIST_EMPTY(&output.files)) {
        for_each_track(discard);
        output.process = getpid();
        output.first_tick = cco_ticks();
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
