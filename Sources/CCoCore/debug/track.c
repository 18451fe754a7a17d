#include "debug/track.h"
#include "loop/loop.h"
#include "task/label.h"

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
    uint64_t read = CCO_LOAD(track->read, acquire); /* pairs with the writer's release, after it has used the records */
    if (end - read > CCO_RING_SIZE / 2) sem_post(&cco_tracks_need_reading);
    for (unsigned attempt = 0; end - read > CCO_RING_SIZE && CCO_LOAD(epoch, relaxed) == track->epoch; attempt++) {
        cco_back_off(attempt);
        read = CCO_LOAD(track->read, acquire);
    }
    if (end - read > CCO_RING_SIZE) return false;
    uint64_t next_look = read + (end - read > CCO_RING_SIZE / 2 ? CCO_RING_SIZE : CCO_RING_SIZE / 2);
    uint64_t next_wrap = (end + CCO_RING_SIZE - 1) / CCO_RING_SIZE * CCO_RING_SIZE;
    track->next_pause = next_look < next_wrap ? next_look : next_wrap;
    return true;
}

CCO_INLINE cco_record *next_record(cco_track *track) {
    return (cco_record *)&track->ring[CCO_LOAD(track->written, relaxed) % CCO_RING_SIZE];
}

/* Completes the next record, whose other fields are filled in, and shows it to the writer. */
CCO_INLINE void publish(cco_track *track, size_t size, cco_record_kind kind) {
    cco_record *record = next_record(track);
    record->size = (uint16_t)size;
    record->kind = kind;
    uint64_t written = CCO_LOAD(track->written, relaxed) + size;
    CCO_STORE(track->written, written, release); /* pairs with the writer's acquire */
}

/* The code that caused the event may be about to read errno. */
CCO_RARE static bool make_room(cco_track *track, size_t size) {
    uint64_t start = CCO_LOAD(track->written, relaxed);
    size_t until_wrap = CCO_RING_SIZE - start % CCO_RING_SIZE;
    size_t gap = until_wrap < size ? until_wrap : 0;
    int earlier_errno = errno;
    bool has_room = wait_for_room(track, start + gap + size);
    errno = earlier_errno;
    if (has_room && gap) publish(track, gap, CCO_RECORD_GAP);
    return has_room;
}

/* The next record, with room for `size` bytes. NULL if the trace has ended. */
CCO_INLINE cco_record *reserve(cco_track *track, size_t size) {
    bool fits = CCO_LOAD(track->written, relaxed) + size <= track->next_pause;
    return CCO_LIKELY(fits) || make_room(track, size) ? next_record(track) : NULL;
}

/* The same for a whole record and a name, which it fills in, as it does `size`. */
static cco_record *reserve_with_name(cco_track *track, const char *name, size_t *size) {
    size_t length = strnlen(name, CCO_LONGEST_TRACED_NAME);
    *size = (sizeof(cco_record) + length + 7) & ~(size_t)7;
    cco_record *record = reserve(track, *size);
    if (!record) return NULL;
    record->name_length = (uint32_t)length;
    memcpy(record + 1, name, length);
    return record;
}

/* A thread record, and so its track, passes to a new thread when one exits. NULL if nothing is being recorded. */
CCO_RARE static cco_track *renew_track(cco_thread *thread) {
    uint64_t now = CCO_LOAD(epoch, relaxed);
    if (now % 2 == 0) return NULL;
    int earlier_errno = errno;
    cco_track *track = own_track = cco_thread_slot_find(&cco_tracks, thread, sizeof *track);
    if (!track->ring) track->ring = cco_checked(malloc(CCO_RING_SIZE));
    track->epoch = now;
    track->tid = thread->tid;
    track->depth = 0;
    track->latest_end.lock = NULL;
    track->latest_end.ticks = 0;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    size_t size;
    cco_record *record = reserve_with_name(track, name, &size);
    if (record) {
        record->ticks = cco_ticks();
        record->id = (uint64_t)thread->tid;
        publish(track, size, CCO_RECORD_THREAD);
    }
    errno = earlier_errno;
    return track;
}

CCO_INLINE cco_track *track_of(cco_thread *thread) {
    cco_track *track = own_track;
    bool is_current =
        track && track->slot.thread == thread && track->epoch == CCO_LOAD(epoch, relaxed) && track->tid == thread->tid;
    return CCO_LIKELY(is_current) ? track : renew_track(thread);
}

CCO_INLINE uint32_t round_of(cco_thread *thread) { return thread->loop ? CCO_LOAD(thread->loop->rounds, relaxed) : 0; }

CCO_HOT static void begin_run(cco_thread *thread, cco_event event, cco_runnable *subject, cco_track *track) {
    cco_coroutine *coroutine = subject->is_job ? NULL : cco_coroutine_of(&subject->waiter);
    uint32_t arrow = subject->arrow;
    subject->arrow = 0;
    track->depth++;
    size_t size = sizeof(cco_record);
    bool is_named = coroutine && coroutine->name;
    cco_record *record = is_named ? reserve_with_name(track, coroutine->name, &size) : reserve(track, size);
    if (CCO_UNLIKELY(!record)) return;
    if (!is_named) record->name_length = 0;
    record->event = event;
    record->arrow = arrow;
    /* Reading the counter is a third of an event's cost, so a hand-over does it once for both runs. */
    record->ticks = event == CCO_EVENT_TAKE_OVER && track->latest_end.ticks ? track->latest_end.ticks : cco_ticks();
    record->virtual_time = cco_is_simulating(thread) ? thread->loop->virtual_now : -1;
    if (coroutine) {
        record->id = cco_coroutine_id(coroutine);
        record->text = coroutine->file;
        record->line = coroutine->line;
    } else {
        record->id = cco_job_task((cco_job *)subject);
    }
    publish(track, size, CCO_RECORD_BEGIN);
}

CCO_HOT static void end_run(cco_thread *thread, cco_event event, cco_coroutine *unless_job, cco_track *track) {
    track->latest_end.ticks = 0;
    if (track->depth == 0) return; /* it began before the trace did */
    track->depth--;
    track->latest_end.lock = event == CCO_EVENT_END ? &unless_job->ended.lock : NULL;
    track->latest_end.round = round_of(thread);
    cco_record *record = reserve(track, offsetof(cco_record, id));
    if (CCO_UNLIKELY(!record)) return;
    record->event = event;
    record->ticks = track->latest_end.ticks = cco_ticks();
    record->text = event == CCO_EVENT_PARK ? unless_job->waits_on : NULL;
    publish(track, offsetof(cco_record, id), CCO_RECORD_END);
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
CCO_HOT static void start_arrow(cco_thread *thread, cco_event event, cco_runnable *subject, cco_track *track) {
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
    cco_record *record = reserve(track, offsetof(cco_record, text));
    if (CCO_UNLIKELY(!record)) return;
    record->arrow = subject->arrow;
    record->ticks = cco_ticks();
    publish(track, offsetof(cco_record, text), kind);
}

CCO_HOT static void observe(cco_thread *thread, cco_event event, void *subject) {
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
    cco_events_subscribe(observe);
}

void cco_tracks_stop(void) {
    cco_events_unsubscribe(observe);
    atomic_store(&epoch, (atomic_load(&epoch) | 1) + 1);
}

void cco_tracks_include_caller(void) {
    cco_thread *thread = cco_thread_if_attached();
    cco_track *track = thread && thread->fiber->coroutine ? track_of(thread) : NULL;
    if (track && track->depth == 0) begin_run(thread, CCO_EVENT_RUN, &thread->fiber->coroutine->ready, track);
}
