/* A depth-first search of a scenario's states: usage is `MODEL [SCENARIO]`, which without a name lists them.
 *
 * A step runs one thread through accesses that can move later, at most one that must stay, and then accesses that can
 * move earlier. Any execution can be rearranged into such steps, so threads are switched only between them. */
#include "memory.h"
#include "sharing.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FOUND_FAULT = 1, GAVE_UP = 2 };
enum { MOST_STATIC_BYTES = 64 << 10, FIRST_TABLE_SIZE = 1 << 12, MOST_STATES = 500000 };
enum { MOST_CHOICES = 64, MOST_NOTES = 1 << 16, LONGEST_STEP = 1000, PATH_BYTES = 256 << 20 };

/* The linker's bounds of the static variables. */
extern char __data_start[], _end[];

typedef struct {
    int thread;
    int age;
    const char *what;
    const void *address;
    const void *code;
    uint64_t value;
} note;

/* The choices of one step, which count through their combinations like an odometer. */
typedef struct {
    uint8_t taken[MOST_CHOICES];
    uint8_t counts[MOST_CHOICES];
    int length;
    int next;
} choices;

/* States are numbered from 1, as they are found. */
typedef struct {
    uint64_t hash;
    size_t number;
} known_state;

enum { AN_ENDING = 0 };

typedef enum { STEP_TAKEN, STEP_IMPOSSIBLE, STEP_SUCCEEDED } step_outcome;

static _Thread_local struct {
    const check_scenario *scenario;
    choices *choices;
    note *notes;
    int note_count;
    char *path; /* the saved states that lead to this one */
    known_state *seen;
    size_t table_size;
    size_t state_count;
} search;

/* ---- Reports ---- */

void search_note(int thread, const char *what, const void *address, uint64_t value, int age, const void *code) {
    if (search.note_count == MOST_NOTES) search_give_up("an execution does not end");
    search.notes[search.note_count++] = (note){thread, age, what, address, code, value};
}

static void print_history(void) {
    for (note *each = search.notes; each < search.notes + search.note_count; each++) {
        printf("thread %d %s", each->thread, each->what);
        if (each->address) printf(" %p", each->address);
        if (each->value) printf(" (%#" PRIx64 ")", each->value);
        if (each->age) printf(", %d behind the newest,", each->age);
        printf(" at code %p\n", (const char *)each->code - 1);
    }
}

void search_fail(const char *kind, const char *detail) {
    print_history();
    printf("%s: %s\n", kind, detail);
    exit(FOUND_FAULT);
}

void search_give_up(const char *why) {
    print_history();
    printf("gave up: %s\n", why);
    exit(GAVE_UP);
}

/* The fault is in the scenario's own code, so stdio is safe to use. */
static void report_crash(int signal) { search_fail("crash", strsignal(signal)); }

/* ---- States ---- */

static size_t static_size(void) { return (uintptr_t)_end - (uintptr_t)__data_start; }

bool search_restores(const void *address) {
    return (uintptr_t)address - (uintptr_t)__data_start < static_size() || stacks_contain(address);
}

static char *save_program(char *to) { return stacks_save(mempcpy(to, __data_start, static_size())); }

static const char *restore_program(const char *from) {
    memcpy(__data_start, from, static_size());
    return stacks_restore(from + static_size());
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    __uint128_t product = (__uint128_t)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* In four lanes, which the processor runs side by side. It pads the state with zeros. */
static uint64_t hash_of(const char *state, char *end) {
    uint64_t lanes[4] = {1, 2, 3, 4}, words[4];
    memset(end, 0, sizeof words);
    for (; state < end; state += sizeof words) {
        memcpy(words, state, sizeof words);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) lanes[i] = mix(lanes[i], words[i]);
    }
    return mix(mix(mix(mix(0, lanes[0]), lanes[1]), lanes[2]), lanes[3]) | 1;
}

static known_state *slot_for(uint64_t hash) {
    size_t slot = hash >> 1 & (search.table_size - 1);
    while (search.seen[slot].hash && search.seen[slot].hash != hash) slot = (slot + 1) & (search.table_size - 1);
    return &search.seen[slot];
}

static void resize_table(size_t size) {
    known_state *old = search.seen;
    size_t old_size = search.table_size;
    search.seen = calloc(search.table_size = size, sizeof *search.seen);
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].hash) *slot_for(old[i].hash) = old[i];
    }
    free(old);
}

static size_t add_state(uint64_t hash) {
    if (++search.state_count > MOST_STATES) search_give_up("too many states");
    if (search.state_count > search.table_size / 2) resize_table(2 * search.table_size);
    *slot_for(hash) = (known_state){hash, search.state_count};
    return search.state_count;
}

/* ---- Steps ---- */

int search_choose(int count) {
    choices *step = search.choices;
    if (count == 1) return 0;
    if (step->next == step->length) {
        if (step->length == MOST_CHOICES) search_give_up("too many choices in one step");
        step->taken[step->length] = 0;
        step->counts[step->length++] = count;
    }
    return step->taken[step->next++];
}

static bool advance(choices *step) {
    while (step->length > 0 && ++step->taken[step->length - 1] == step->counts[step->length - 1]) step->length--;
    step->next = 0;
    return step->length > 0;
}

static step_outcome take_step(int thread) {
    bool is_closing = false; /* only what can move earlier may still join this step */
    for (int length = 0; length < LONGEST_STEP; length++) {
        const request *next = thread_request(thread);
        uint64_t answer = 0;
        switch (next->operation) {
        case OP_EXIT: return STEP_TAKEN;
        case OP_RETRY: return STEP_IMPOSSIBLE;
        case OP_SUCCEED: return STEP_SUCCEEDED;
        case OP_CHOOSE: answer = search_choose((int)next->operand); break;
        case OP_PAUSE:
            if (length > 0) return STEP_TAKEN;
            break;
        default: {
            mobility moves = memory_mobility(thread, next);
            if (shared.has_grown) return STEP_IMPOSSIBLE;
            if (is_closing && (moves == MOVES_LATER || moves == STAYS)) return STEP_TAKEN;
            is_closing |= moves == MOVES_EARLIER || moves == STAYS;
            if (!memory_apply(thread, next, &answer)) return STEP_IMPOSSIBLE;
        }
        }
        thread_answer(thread, answer);
    }
    return STEP_TAKEN; /* a loop that only reads; the search will meet this state again */
}

static unsigned living_threads(void) {
    unsigned alive = 0;
    for (int thread = 0; thread < thread_count(); thread++) {
        if (thread_request(thread)->operation != OP_EXIT) alive |= 1U << thread;
    }
    return alive;
}

/* Explores all that can follow the present state, which it saves at `state`. Returns the lowest number that it met.
 *
 * Each state must lead to an ending or to a state that was found before it, and so all of them lead to an ending. This
 * finds a lost wake even while some other thread keeps napping and looking. */
static size_t explore(char *state) {
    unsigned alive = living_threads();
    if (!alive) {
        if (search.scenario->conclude) search.scenario->conclude();
        return AN_ENDING;
    }
    if (state > search.path + PATH_BYTES / 2) search_give_up("an execution does not end");
    memory_tidy(alive);
    char *end = memory_save(save_program(state));
    uint64_t hash = hash_of(state, end);
    if (slot_for(hash)->hash) return slot_for(hash)->number;

    size_t number = add_state(hash);
    size_t lowest = number;
    int note_count = search.note_count;
    bool can_move = false;
    for (int thread = 0; thread < CHECK_THREADS; thread++) {
        if (!(alive & 1U << thread)) continue;
        choices step = {0};
        do {
            memory_restore(restore_program(state));
            search.choices = &step;
            step_outcome outcome = take_step(thread);
            can_move |= outcome != STEP_IMPOSSIBLE;
            size_t met = outcome == STEP_SUCCEEDED ? AN_ENDING : number;
            if (outcome == STEP_TAKEN && !shared.has_grown) met = explore(end);
            if (met < lowest) lowest = met;
            search.note_count = note_count;
            search.choices = NULL;
            if (shared.has_grown) return AN_ENDING;
        } while (advance(&step));
    }
    if (!can_move) search_fail("deadlock", "every thread waits");
    if (lowest == number) search_fail("livelock", "threads still move, but nothing that follows can end");
    return lowest;
}

static void run(const check_scenario *scenario) {
    if (static_size() > MOST_STATIC_BYTES) search_give_up("the static variables are too large; see nm --size-sort");
    search.scenario = scenario;
    search.notes = calloc(MOST_NOTES, sizeof(note));
    search.path = malloc(PATH_BYTES);
    scenario->set_up();
    char *after_start = save_program(search.path);
    do {
        restore_program(search.path);
        memory_reset();
        shared.has_grown = false;
        search.table_size = search.state_count = search.note_count = 0;
        resize_table(FIRST_TABLE_SIZE);
        for (int thread = 0; thread < thread_count(); thread++) thread_start(thread);
        if (!shared.has_grown) explore(after_start);
    } while (shared.has_grown);
    printf("%zu states\n", search.state_count);
}

int main(int count, char **arguments) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report_crash}, NULL);
    for (const check_scenario *each = check_scenarios; each->name; each++) {
        if (count == 1) {
            puts(each->name);
        } else if (strcmp(each->name, arguments[1]) == 0) {
            run(each);
            return 0;
        }
    }
    if (count > 1) search_give_up("no scenario has that name");
    return 0;
}
