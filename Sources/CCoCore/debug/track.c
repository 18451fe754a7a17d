#include "debug/track.h"
#include "base/clock.h"
#include "loop/loop.h"
#include "task/coroutine.h"

#include <errno.h>
#include <sys/prctl.h>

enum { ARROWS_AT_ONCE = 1 << 12 }; /* numbers that a thread takes from the shared counter */

_Atomic(cco_thread_slot *) cco_tracks;
sem_t cco_tracks_need_reading;
/* Odd while events are recorded. A track that last saw another value starts afresh. */
static _Atomic uint64_t epoch;
static _Thread_local cco_track *own_track;

/* Returns false if the trace has ended meanwhile. */
static bool wait_for_room(cco_track *track, uint64_t end) {
    int earlier_errno = errno; /* the code that caused the event may be about to read it */
    bool has_room = false;
    for (unsigned attempt = 0; CCO_LOAD(epoch, relaxed) == track->epoch; attempt++) {
        /* Acquire: pairs with the writer's release, after it has used the records. */
        if ((has_room = end - CCO_LOAD(track->read, acquire) <= CCO_RING_SIZE)) break;
        if (attempt == 0) sem_post(&cco_tracks_need_reading);
        cco_back_off(attempt);
    }
    errno = earlier_errno;
    return has_room;
}

/* Dates the record, and shows it to the writer with `name` after it. A record never wraps round the ring's end. */
static void append(cco_track *track, cco_record record, const char *name) {
    record.name_length = name ? (uint32_t)strnlen(name, CCO_LONGEST_TRACED_NAME) : 0;
    record.size = (uint16_t)((sizeof record + record.name_length + 7) & ~(size_t)7);
    uint64_t start = CCO_LOAD(track->written, relaxed);
    size_t until_wrap = CCO_RING_SIZE - start % CCO_RING_SIZE;
    size_t gap = until_wrap < record.size ? until_wrap : 0;
    uint64_t end = start + gap + record.size;
    if (!wait_for_room(track, end)) return;
    if (gap) {
        cco_record filler = {.size = (uint16_t)gap, .kind = CCO_RECORD_GAP};
        memcpy(&track->ring[start % CCO_RING_SIZE], &filler, offsetof(cco_record, time));
    }
    cco_record *place = (cco_record *)&track->ring[(start + gap) % CCO_RING_SIZE];
    *place = record;
    place->time = cco_clock();
    if (name) memcpy(place + 1, name, record.name_length);
    CCO_STORE(track->written, end, release); /* pairs with the writer's acquire */
    if (start / (CCO_RING_SIZE / 2) != end / (CCO_RING_SIZE / 2)) sem_post(&cco_tracks_need_reading);
}

/* A thread record, and so its track, passes to a new thread when one exits. NULL if nothing is being recorded. */
static cco_track *renew_track(cco_thread *thread) {
    uint64_t now = CCO_LOAD(epoch, relaxed);
    if (now % 2 == 0) return NULL;
    int earlier_errno = errno;
    cco_track *track = own_track = cco_thread_slot_find(&cco_tracks, thread, sizeof *track);
    if (!track->ring) track->ring = cco_checked(malloc(CCO_RING_SIZE));
    track->epoch = now;
    track->tid = thread->tid;
    track->depth = 0;
    track->latest_end.lock = NULL;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    append(track, (cco_record){.kind = CCO_RECORD_THREAD, .id = (uint64_t)thread->tid}, name);
    errno = earlier_errno;
    return track;
}

static cco_track *track_of(cco_thread *thread) {
    cco_track *track = own_track;
    bool is_current =
        track && track->slot.thread == thread && track->epoch == CCO_LOAD(epoch, relaxed) && track->tid == thread->tid;
    return CCO_LIKELY(is_current) ? track : renew_track(thread);
}

static uint32_t round_of(cco_thread *thread) { return thread->loop ? CCO_LOAD(thread->loop->rounds, relaxed) : 0; }

static void begin_run(cco_thread *thread, cco_event event, cco_runnable *subject, cco_track *track) {
    cco_coroutine *coroutine = subject->is_job ? NULL : cco_coroutine_of(&subject->waiter);
    cco_record record = {.kind = CCO_RECORD_BEGIN, .event = event, .arrow = subject->arrow};
    subject->arrow = 0;
    track->depth++;
    record.virtual_time = cco_is_simulating(thread) ? thread->loop->virtual_now : -1;
    record.id = coroutine ? cco_coroutine_id(coroutine) : cco_job_task((cco_job *)subject);
    if (coroutine) {
        record.text = coroutine->file;
        record.line = coroutine->line;
    }
    append(track, record, coroutine ? coroutine->name : NULL);
}

static void end_run(cco_thread *thread, cco_event event, cco_coroutine *unless_job, cco_track *track) {
    if (track->depth == 0) return; /* it began before the trace did */
    track->depth--;
    track->latest_end.lock = event == CCO_EVENT_END ? &unless_job->ended.lock : NULL;
    track->latest_end.round = round_of(thread);
    const char *waits_on = event == CCO_EVENT_PARK ? unless_job->waits_on : NULL;
    append(track, (cco_record){.kind = CCO_RECORD_END, .event = event, .text = waits_on}, NULL);
}

/* Those who wait for a coroutine are woken after its run has ended. A loop's timers and descriptors come in a later
 * round than that; with no loop, only a join is sure, and the entry that was claimed shows one. */
static bool is_woken_by_latest_end(cco_track *track, cco_thread *thread, cco_runnable *woken) {
    if (!track->latest_end.lock) return false;
    if (thread->loop) return track->latest_end.round == round_of(thread);
    uintptr_t claim = CCO_LOAD(woken->waiter.claim, relaxed);
    return claim > CCO_INTERRUPTED && ((cco_entry *)(claim - 1))->lock == track->latest_end.lock;
}

static uint32_t take_arrow(cco_track *track) {
    static _Atomic uint32_t taken;
    if (CCO_UNLIKELY(track->next_arrow % ARROWS_AT_ONCE == 0)) {
        track->next_arrow = atomic_fetch_add_explicit(&taken, ARROWS_AT_ONCE, memory_order_relaxed) + 1;
    }
    return track->next_arrow++;
}

/* The subject is not yet ready, so no other thread can be running it. */
static void start_arrow(cco_thread *thread, cco_event event, cco_runnable *subject, cco_track *track) {
    cco_record_kind kind = CCO_RECORD_ARROW;
    if (track->depth == 0) {
        if (event == CCO_EVENT_WAKE && is_woken_by_latest_end(track, thread, subject)) {
            kind = CCO_RECORD_ARROW_FROM_END;
        } else if (!thread->loop) {
            kind = CCO_RECORD_ARROW_FROM_THREAD;
        } else {
            return; /* a timer or a descriptor, which the reason for the wait already names */
        }
    }
    subject->arrow = take_arrow(track);
    append(track, (cco_record){.kind = kind, .arrow = subject->arrow}, NULL);
}

static void observe(cco_thread *thread, cco_event event, void *subject) {
    cco_track *track = track_of(thread);
    if (CCO_UNLIKELY(!track)) return;
    if (cco_event_begins_run(event)) {
        begin_run(thread, event, subject, track);
    } else if (cco_event_ends_run(event)) {
        end_run(thread, event, subject, track);
    } else if (event == CCO_EVENT_WAKE || event == CCO_EVENT_LAUNCH || event == CCO_EVENT_JOB_SUBMIT) {
        start_arrow(thread, event, subject, track);
    }
}

void cco_tracks_start(void) {
    atomic_fetch_or(&epoch, 1);
    cco_events_subscribe(CCO_TOOL_TRACE, observe);
}

void cco_tracks_stop(void) {
    cco_events_unsubscribe(CCO_TOOL_TRACE);
    atomic_store(&epoch, (atomic_load(&epoch) | 1) + 1);
}

void cco_tracks_include_caller(void) {
    cco_thread *thread = cco_thread_if_attached();
    cco_track *track = thread && thread->fiber->coroutine ? track_of(thread) : NULL;
    if (track && track->depth == 0) begin_run(thread, CCO_EVENT_RUN, &thread->fiber->coroutine->ready, track);
}
