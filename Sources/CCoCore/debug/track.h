/* A track is one thread's part of a trace. The thread appends short binary records to the track's ring, and the
 * trace's writer turns them into text. A thread that finds its ring full waits for the writer, so nothing is lost and
 * memory stays bounded. */
#pragma once

#include "base/events.h"
#include "debug/common.h"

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
    uint16_t size; /* with the name that follows it, and a multiple of 8 */
    uint8_t kind;
    uint8_t event;  /* the cco_event that caused it */
    uint32_t arrow; /* that starts here, or at a beginning ends here; or 0 */
    int64_t time;
    const char *text; /* static: the launch site's file at a beginning, what it waits on at an end */
    uint64_t id;
    int64_t virtual_time; /* -1 outside a simulation */
    uint32_t line;
    uint32_t name_length;
} cco_record;
_Static_assert(sizeof(cco_record) + CCO_LONGEST_TRACED_NAME <= UINT16_MAX, "a record's size must fit its field");

CCO_INLINE const char *cco_record_name(const cco_record *record) { return (const char *)(record + 1); }

typedef struct cco_track cco_track;
struct cco_track {
    cco_thread_slot slot;

    /* Its thread's. */
    char *ring;               /* of CCO_RING_SIZE bytes; published by `written` */
    _Atomic uint64_t written; /* bytes, ever */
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
};

/* Every thread that has recorded anything has a track here. */
extern _Atomic(cco_thread_slot *) cco_tracks;
/* Posted each time that a thread has filled half of its ring. */
extern sem_t cco_tracks_need_reading;

void cco_tracks_start(void);
void cco_tracks_stop(void);
/* Gives the calling coroutine's present run a slice, if it began before the tracks were started. */
void cco_tracks_include_caller(void);
