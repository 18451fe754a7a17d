/* A track is one thread's part of a trace. The thread appends short binary records to the track's ring, and the
 * trace's writer turns them into text. A thread that finds its ring full waits for the writer, so nothing is lost and
 * memory stays bounded. */
#pragma once

#include "base/events.h"
#include "base/thread.h"

#include <semaphore.h>

enum {
    CCO_RING_SIZE = 512 << 10, /* some milliseconds of the busiest program, which the writer may take to get a CPU */
    CCO_LONGEST_TRACED_NAME = 32 << 10
};

typedef enum {
    CCO_RECORD_GAP,    /* fills the end of the ring; it has only `size` and `kind` */
    CCO_RECORD_THREAD, /* the track now belongs to the thread `id` */
    CCO_RECORD_BEGIN,
    CCO_RECORD_END,
    CCO_RECORD_ARROW,          /* from the present run */
    CCO_RECORD_ARROW_FROM_END, /* from the run that has just ended */
    CCO_RECORD_ARROW_FROM_THREAD
} cco_record_kind;

typedef struct {
    uint32_t size; /* with the name that follows it, and a multiple of 8 */
    uint8_t kind;
    uint8_t event; /* the cco_event that caused it */
    uint16_t name_length;
    uint64_t ticks;
    uint32_t arrow; /* that starts here, or at a beginning ends here; or 0 */
    uint32_t line;
    const char *text; /* static: the launch site's file at a beginning, what it waits on at an end */
    uint64_t id;
    int64_t virtual_time; /* -1 outside a simulation */
} cco_record;

CCO_INLINE const char *cco_record_name(const cco_record *record) { return (const char *)(record + 1); }

typedef struct cco_track cco_track;
struct cco_track {
    /* Its thread's. */
    _Atomic uint64_t written; /* bytes, ever */
    uint64_t next_pause;      /* the value of `written` from which it must look at `read` again */
    uint64_t epoch;
    pid_t tid;
    unsigned depth;
    uint32_t next_arrow;
    struct {
        const void *lock; /* of its `ended` latch; NULL if the latest run did not end a coroutine */
        uint32_t round;
    } latest_end;

    /* The writer's. */
    _Alignas(CCO_CACHE_LINE) _Atomic uint64_t read;
    struct cco_track_writer *writer;

    _Alignas(CCO_CACHE_LINE) char ring[CCO_RING_SIZE];
};

/* Posted when a ring is half full. */
extern sem_t cco_tracks_need_reading;

/* The processor's counter, since clock_gettime alone would cost as much as all the rest of an event. */
CCO_INLINE uint64_t cco_ticks(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

void cco_tracks_start(void);
void cco_tracks_stop(void);
/* Gives the calling coroutine's present run a slice, if it began before the tracks were started. */
void cco_tracks_include_caller(void);
