/* A run becomes one complete event, "X". One that is still under way when its track has been read is announced with a
 * "B", and ended later with an "E", so that a program that is killed while it hangs shows where. */
#include "base/base.h"
#include "base/clock.h"
#include "debug/trace.h"

enum {
    MOST_PER_BYTE = 6,   /* of JSON, for a byte of text */
    LONGEST_TEXT = 1024, /* of a file's name, or of what a coroutine waits on */
    LONGEST_EVENT = MOST_PER_BYTE * (CCO_LONGEST_TRACED_NAME + 3 * LONGEST_TEXT) + 512,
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

/* printf would take several times as long as the event took to happen. Each of the functions that stand in for it takes
 * the end of the text so far, and returns the new end. */
#define LITERAL(end, literal) ((char *)mempcpy(end, literal, sizeof(literal) - 1))

/* The length of the character that starts at `text`, by RFC 3629's table, or 0 if there is none. */
static size_t character_length(const uint8_t *text, size_t available) {
    uint8_t first = text[0];
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc2 || first > 0xf4 || length > available) return 0;
    uint8_t lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, lowest = 0x80, highest = 0xbf) {
        if (text[i] < lowest || text[i] > highest) return 0;
    }
    return length;
}

static char *three_digits(char *end, uint32_t number) {
    end[0] = (char)('0' + number / 100);
    end[1] = (char)('0' + number / 10 % 10);
    end[2] = (char)('0' + number % 10);
    return end + 3;
}

static char *json_number(char *end, uint64_t number) {
    if (number >= 1000) return three_digits(json_number(end, number / 1000), number % 1000);
    if (number >= 100) return three_digits(end, (uint32_t)number);
    if (number >= 10) *end++ = (char)('0' + number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

static char *json_microseconds(char *end, int64_t nanoseconds) {
    end = json_number(end, (uint64_t)nanoseconds / 1000);
    *end = '.';
    return three_digits(end + 1, (uint64_t)nanoseconds % 1000);
}

/* The inside of a string. A byte that is not part of valid UTF-8 becomes U+FFFD. */
static char *json_text(char *end, const char *text, size_t length) {
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t i = 0, taken; i < length; i += taken) {
        taken = 1;
        if (bytes[i] >= 0x80) {
            size_t whole = character_length(bytes + i, length - i);
            end = whole ? mempcpy(end, text + i, taken = whole) : LITERAL(end, "\\ufffd");
        } else if (bytes[i] < ' ' || text[i] == '\\') {
            /* Even a backslash: Perfetto 52 rejects a file in which a string ends with its short escape. */
            end = LITERAL(end, "\\u00");
            *end++ = (char)('0' + bytes[i] / 16);
            *end++ = "0123456789abcdef"[bytes[i] % 16];
        } else {
            if (text[i] == '"') *end++ = '\\';
            *end++ = text[i];
        }
    }
    return end;
}

static char *start_event(const writer *track, char phase, int64_t time) {
    char *end = LITERAL(event, ",\n{\"ph\":\"");
    *end++ = phase;
    return json_microseconds(mempcpy(end, track->place, track->place_length), time);
}

static void emit(const cco_trace_output *output, const char *end) {
    cco_trace *file;
    LIST_FOREACH (file, &output->files, link) cco_trace_file_append(file, event, (size_t)(end - event));
}

static char *static_text(char *end, const char *text) { return json_text(end, text, strnlen(text, LONGEST_TEXT)); }

static char *site(char *end, const cco_record *begin) {
    end = static_text(end, begin->text);
    return begin->line ? json_number(LITERAL(end, ":"), begin->line) : end;
}

/* One without a name goes by its launch site. */
static char *name_and_site(char *name, const cco_record *begin) {
    char *end = begin->name_length ? json_text(name, cco_record_name(begin), begin->name_length) : site(name, begin);
    size_t length = (size_t)(end - name);
    end = LITERAL(end, "\",\"args\":{\"site\":\"");
    return begin->name_length ? site(end, begin) : mempcpy(end, name, length);
}

static char *describe(char *end, const cco_record *begin) {
    if (begin->event == CCO_EVENT_JOB_RUN) {
        end = LITERAL(end, ",\"cat\":\"task\",\"name\":\"");
        end = stpcpy(end, cco_task_name(begin->id).text);
        end = LITERAL(end, "\",\"args\":{\"task\":");
    } else {
        end = name_and_site(LITERAL(end, ",\"cat\":\"coroutine\",\"name\":\""), begin);
        end = LITERAL(end, "\",\"coroutine\":");
    }
    end = json_number(end, begin->id);
    if (begin->virtual_time < 0) return end;
    return json_microseconds(LITERAL(end, ",\"virtual_us\":"), begin->virtual_time);
}

static void write_thread_name(const cco_trace_output *output, writer *track) {
    char *end = LITERAL(start_event(track, 'M', 0), ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
    end = json_text(end, track->thread_name, strlen(track->thread_name));
    emit(output, LITERAL(end, "\"}}"));
    track->is_named = true;
}

static void write_arrow_end(const cco_trace_output *output, writer *track, char phase, int64_t time, uint32_t arrow) {
    char *end = start_event(track, phase, time);
    if (phase == 'f') end = LITERAL(end, ",\"bp\":\"e\"");
    end = json_number(LITERAL(end, ",\"cat\":\"wake\",\"name\":\"wake\",\"id\":"), arrow);
    emit(output, LITERAL(end, "}"));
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
    if (!ended->is_announced) end = json_microseconds(LITERAL(end, ",\"dur\":"), track->time - ended->start);
    end = stpcpy(LITERAL(mempcpy(end, ended->description, ended->length), ",\"then\":\""), then);
    if (waits_on) end = static_text(end, waits_on);
    emit(output, LITERAL(end, "\"}}"));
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
    emit(output, LITERAL(end, ",\"dur\":0.002,\"cat\":\"thread\",\"name\":\"outside a coroutine\"}"));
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

/* No two records of one track have the same time, however coarse the clock is. */
static void advance(const cco_trace_output *output, writer *track, int64_t now) {
    int64_t time = now - output->start;
    track->time = time > track->time + LEAST_STEP ? time : track->time + LEAST_STEP;
}

static void write_record(const cco_trace_output *output, writer *track, const cco_record *record) {
    if (record->kind == CCO_RECORD_THREAD) change_thread(output, track, record);
    if (!track->place_length) return; /* the last of an earlier trace */
    if (!track->is_named) write_thread_name(output, track);
    advance(output, track, record->time);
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
        emit(output, LITERAL(end, "}}"));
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
    int64_t now = cco_clock();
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
