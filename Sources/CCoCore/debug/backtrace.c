#include "debug/backtrace.h"

/* Whose a function is. The program's include those of every library but CoCore and Swift's. */
typedef enum { PROGRAM, COCORE, SWIFT, STACK_BASE } origin;

/* The file decides where it is known, since a program may extend our types and Swift's. */
static origin origin_of(const cco_function *function) {
    const char *symbol = function->symbol;
    if (strcmp(symbol, "cco_fiber_base") == 0) return STACK_BASE;
    if (function->line) return strstr(function->file, "Sources/CoCore/") ? COCORE : PROGRAM;
    if (cco_starts_with(symbol, "$s6CoCore") || (cco_starts_with(symbol, "$sSo") && strstr(symbol, "cco_")))
        return COCORE;
    return cco_starts_with(symbol, "$ss") || cco_starts_with(symbol, "$sS") ? SWIFT : PROGRAM;
}

/* Whether the function says nothing about the program: it is the engine's, or was added by Swift's compiler. */
static bool is_plumbing(const cco_function *function) {
    const char *name = function->name;
    if (cco_starts_with(name, "cco_")) return origin_of(function) != STACK_BASE;
    return strstr(function->file, "Sources/CCoCore/") || cco_starts_with(name, "reabstraction thunk") ||
           cco_starts_with(name, "partial apply forwarder") || cco_starts_with(name, "protocol witness for");
}

void cco_frames_trim(cco_frames *frames) {
    size_t kept = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const cco_location *location = cco_symbols_find(frames->addresses[i]);
        bool is_shown = false;
        for (size_t j = 0; j < location->count && !is_shown; j++) is_shown = !is_plumbing(&location->functions[j]);
        if (is_shown) frames->addresses[kept++] = location->address;
    }
    frames->count = kept;
}

/* Whose function called the one at `index`, looking through Swift's library. */
static origin caller_of(const cco_function *functions, size_t count, size_t index) {
    while (++index < count) {
        if (origin_of(&functions[index]) != SWIFT) return origin_of(&functions[index]);
    }
    return PROGRAM;
}

void cco_frames_write(const cco_frames *frames, int indent, FILE *out) {
    cco_function *functions = NULL;
    size_t count = 0;
    size_t capacity = 0;
    bool has_program = false;
    for (size_t i = 0; i < frames->count; i++) {
        const cco_location *location = cco_symbols_find(frames->addresses[i]);
        for (size_t j = 0; j < location->count; j++) {
            if (is_plumbing(&location->functions[j])) continue;
            CCO_MAKE_ROOM(functions, count, capacity);
            functions[count++] = location->functions[j];
            has_program |= origin_of(&location->functions[j]) == PROGRAM;
        }
    }
    unsigned number = 0;
    for (size_t i = 0; i < count; i++) {
        origin from = origin_of(&functions[i]);
        if (has_program && (from == COCORE || from == SWIFT) && caller_of(functions, count, i) != PROGRAM) continue;
        fprintf(out, "%*s#%u %s", indent, "", number++, functions[i].name);
        if (functions[i].line && from != STACK_BASE) {
            fprintf(out, " at %s:%u", basename(functions[i].file), functions[i].line);
        }
        fputc('\n', out);
    }
    free(functions);
}
