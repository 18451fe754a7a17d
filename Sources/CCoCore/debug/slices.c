/* A run becomes one complete event, "X". One that is still under way when its track has been read is announced with a
 * "B", and ended later with an "E", so that a program that is killed while it hangs shows where. */
#include "debug/slices.h"
#include "base/array.h"
#include "debug/json.h"

enum {
    LONGEST_TEXT = 1024, /* of a file's name, or of what a coroutine waits on */
    LONGEST_EVENT = CCO_JSON_MOST_PER_BYTE * (CCO_LONGEST_TRACED_NAME + 3 * LONGEST_TEXT) + 512,
    /* An arrow's ends lie 1 ns inside their slices, since a reader binds each to the slice that encloses it. */
    LEAST_STEP = 3
};
_Static_assert(LONGEST_EVENT + 4096 <= CCO_TRACE_BUFFER_SIZE, "an event and its padding must fit a file's buffer");

typedef struct {
    int64_t start;
    bool is_announced;
    char *description; /* its name, and its arguments up to the closing braces */
    size_t length;
} slice;

typedef struct cco_track_writer writer;
struct cco_track_writer {
    char place[64]; /* the pid, the tid, and the key of the time */
    size_t place_length;
    char thread_name[16];
    bool is_named; /* in the files that are open now */
    int64_t time;  /* of the latest record */
    int64_t latest_end;
    slice *slices; /* those under way, outermost first */
    size_t depth;
    size_t capacity;
};

static char event[LONGEST_EVENT];

static char *start_event(const writer *track, char phase, int64_t time) {
    char *end = CCO_JSON_LITERAL(event, ",\n{\"ph\":\"");
    *end++ = phase;
    return cco_json_microseconds(mempcpy(end, track->place, track->place_length), time);
}

static void emit(const cco_trace_output *output, const char *end) {
    cco_trace *file;
    LIST_FOREACH (file, &output->files, link) cco_trace_file_append(file, event, (size_t)(end - event));
}

static char *static_text(char *end, const char *text) { return cco_json_text(end, text, strnlen(text, LONGEST_TEXT)); }

static char *site(char *end, const cco_record *begin) {
    end = static_text(end, begin->text);
    return begin->line ? cco_json_number(CCO_JSON_LITERAL(end, ":"), begin->line) : end;
}

/* One without a name goes by its launch site. */
static char *name_and_site(char *name, const cco_record *begin) {
    char *end =
        begin->name_length ? cco_json_text(name, cco_record_name(begin), begin->name_length) : site(name, begin);
    size_t length = (size_t)(end - name);
    end = CCO_JSON_LITERAL(end, "\",\"args\":{\"site\":\"");
    return begin->name_length ? site(end, begin) : mempcpy(end, name, length);
}

static char *describe(char *end, const cco_record *begin) {
    if (begin->event == CCO_EVENT_JOB_RUN) {
        end = CCO_JSON_LITERAL(end, ",\"cat\":\"task\",\"name\":\"");
        end = stpcpy(end, cco_task_name(begin->id).text);
        end = CCO_JSON_LITERAL(end, "\",\"args\":{\"task\":");
    } else {
        end = name_and_site(CCO_JSON_LITERAL(end, ",\"cat\":\"coroutine\",\"name\":\""), begin);
        end = CCO_JSON_LITERAL(end, "\",\"coroutine\":");
    }
    end = cco_json_number(end, begin->id);
    if (begin->virtual_time < 0) return end;
    return cco_json_microseconds(CCO_JSON_LITERAL(end, ",\"virtual_us\":"), begin->virtual_time);
}

static void write_thread_name(const cco_trace_output *output, writer *track) {
    char *end = CCO_JSON_LITERAL(start_event(track, 'M', 0), ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
    end = cco_json_text(end, track->thread_name, strlen(track->thread_name));
    emit(output, CCO_JSON_LITERAL(end, "\"}}"));
    track->is_named = true;
}

static void write_arrow_end(const cco_trace_output *output, writer *track, char phase, int64_t time, uint32_t arrow) {
    char *end = start_event(track, phase, time);
    if (phase == 'f') end = CCO_JSON_LITERAL(end, ",\"bp\":\"e\"");
    end = cco_json_number(CCO_JSON_LITERAL(end, ",\"cat\":\"wake\",\"name\":\"wake\",\"id\":"), arrow);
    emit(output, CCO_JSON_LITERAL(end, "}"));
}

static void begin_slice(const cco_trace_output *output, writer *track, const cco_record *begin) {
    CCO_MAKE_ROOM(track->slices, track->depth, track->capacity);
    slice *fresh = &track->slices[track->depth++];
    size_t length = (size_t)(describe(event, begin) - event);
    *fresh = (slice){.start = track->time, .description = cco_checked(malloc(length)), .length = length};
    memcpy(fresh->description, event, fresh->length);
    if (begin->arrow) write_arrow_end(output, track, 'f', track->time + 1, begin->arrow);
}

static void write_slice_end(const cco_trace_output *output, writer *track, const slice *ended, const char *then,
                            const char *waits_on) {
    char *end = ended->is_announced ? start_event(track, 'E', track->time) : start_event(track, 'X', ended->start);
    if (!ended->is_announced)
        end = cco_json_microseconds(CCO_JSON_LITERAL(end, ",\"dur\":"), track->time - ended->start);
    end = stpcpy(CCO_JSON_LITERAL(mempcpy(end, ended->description, ended->length), ",\"then\":\""), then);
    if (waits_on) end = static_text(end, waits_on);
    emit(output, CCO_JSON_LITERAL(end, "\"}}"));
}

static const char *what_follows(cco_event end) {
    switch (end) {
    case CCO_EVENT_PARK: return "waits on ";
    case CCO_EVENT_YIELD: return "yields";
    case CCO_EVENT_MOVE: return "moves to another scheduler";
    case CCO_EVENT_JOB_END: return "awaits or ends";
    default: return "ends";
    }
}

/* A reader shows only an arrow that starts in a slice. */
static void write_arrow_from_thread(const cco_trace_output *output, writer *track, uint32_t arrow) {
    char *end = start_event(track, 'X', track->time);
    emit(output, CCO_JSON_LITERAL(end, ",\"dur\":0.002,\"cat\":\"thread\",\"name\":\"outside a coroutine\"}"));
    write_arrow_end(output, track, 's', track->time + 1, arrow);
}

static void drop_slices(writer *track, size_t kept) {
    while (track->depth > kept) free(track->slices[--track->depth].description);
}

static void change_thread(const cco_trace_output *output, writer *track, const cco_record *record) {
    track->place_length = (size_t)snprintf(track->place, sizeof track->place,
                                           "\",\"pid\":%d,\"tid\":%d,\"ts\":", output->process, (int)record->id);
    snprintf(track->thread_name, sizeof track->thread_name, "%.*s", (int)record->name_length, cco_record_name(record));
    track->is_named = false;
    drop_slices(track, 0);
}

/* Never backwards on one track, even if the thread has moved to a processor whose counter lags. */
static void advance(const cco_trace_output *output, writer *track, uint64_t ticks) {
    int64_t time = (int64_t)((double)(int64_t)(ticks - output->first_tick) * output->nanoseconds_per_tick);
    track->time = time > track->time + LEAST_STEP ? time : track->time + LEAST_STEP;
}

static void write_record(const cco_trace_output *output, writer *track, const cco_record *record) {
    if (record->kind == CCO_RECORD_THREAD) change_thread(output, track, record);
    if (!track->place_length) return; /* the last of an earlier trace */
    if (!track->is_named) write_thread_name(output, track);
    advance(output, track, record->ticks);
    switch (record->kind) {
    case CCO_RECORD_BEGIN: begin_slice(output, track, record); break;
    case CCO_RECORD_END:
        if (track->depth == 0) break;
        write_slice_end(output, track, &track->slices[track->depth - 1], what_follows(record->event), record->text);
        drop_slices(track, track->depth - 1);
        track->latest_end = track->time;
        break;
    case CCO_RECORD_ARROW: write_arrow_end(output, track, 's', track->time, record->arrow); break;
    case CCO_RECORD_ARROW_FROM_END:
        if (track->latest_end) write_arrow_end(output, track, 's', track->latest_end - 1, record->arrow);
        break;
    case CCO_RECORD_ARROW_FROM_THREAD: write_arrow_from_thread(output, track, record->arrow); break;
    default: break;
    }
}

static void announce_slices(const cco_trace_output *output, writer *track) {
    for (size_t i = 0; i < track->depth; i++) {
        slice *open = &track->slices[i];
        if (open->is_announced) continue;
        if (!track->is_named) write_thread_name(output, track);
        char *end = mempcpy(start_event(track, 'B', open->start), open->description, open->length);
        emit(output, CCO_JSON_LITERAL(end, "}}"));
        open->is_announced = true;
    }
}

void cco_slices_write(const cco_trace_output *output, cco_track *track) {
    if (!track->writer) track->writer = cco_checked(calloc(1, sizeof(writer)));
    uint64_t read = CCO_LOAD(track->read, relaxed);
    for (uint64_t written = CCO_LOAD(track->written, acquire); read < written;) {
        const cco_record *record = (const cco_record *)&track->ring[read % CCO_RING_SIZE];
        if (record->kind != CCO_RECORD_GAP) write_record(output, track->writer, record);
        read += record->size;
        CCO_STORE(track->read, read, release); /* pairs with the acquire in wait_for_room */
    }
    announce_slices(output, track->writer);
}

void cco_slices_cut(const cco_trace_output *output, cco_track *track) {
    uint64_t now = cco_ticks();
    cco_slices_write(output, track);
    writer *state = track->writer;
    state->is_named = false;
    for (size_t i = state->depth; i > 0; i--) {
        advance(output, state, now);
        write_slice_end(output, state, &state->slices[i - 1], "goes on", NULL);
    }
    for (size_t i = 0; i < state->depth; i++) {
        advance(output, state, now);
        state->slices[i].start = state->time;
        state->slices[i].is_announced = false;
    }
}

void cco_slices_discard(cco_track *track) {
    CCO_STORE(track->read, CCO_LOAD(track->written, acquire), release);
    if (!track->writer) return;
    drop_slices(track->writer, 0);
    *track->writer = (writer){.slices = track->writer->slices, .capacity = track->writer->capacity};
}
