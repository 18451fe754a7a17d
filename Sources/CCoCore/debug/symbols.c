#include "debug/symbols.h"
#include "fiber/swift_state.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <search.h>

enum {
    DEEPEST_NESTING = 32, /* of debug entries; a dump may be running on a small stack */
    BASE_CALL_END = 8,    /* bytes from the start of cco_fiber_base to the end of its one call, on both processors */
    FARTHEST_LINE = 256   /* bytes of code; see borrow_earlier_line */
};

/* Whose a function is: the program's or some other library's, CoCore's, Swift's library's, or a stack's first. */
typedef enum { PROGRAM = 'p', LIBRARY = 'l', SWIFT = 's', BASE = 'b' } origin;

typedef struct {
    uintptr_t address;
    char *lines; /* each starts with its origin and ends with a newline */
} description;

/* The search for one address in one compilation unit. */
typedef struct {
    const cco_libdw *dw;
    Dwarf_Die *unit;
    uint64_t address;
    const char *file; /* with `line`, the place in the next function to be written */
    uint64_t line;
    FILE *out; /* NULL to find only the place */
} search;

void cco_fiber_base(void); /* in fiber/switch_*.S */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static Dwfl *session;
static void *known;                /* a tsearch tree of descriptions */
static unsigned long long unloads; /* of libraries, when `known` was begun */

static bool starts_with(const char *text, const char *beginning) {
    return strncmp(text, beginning, strlen(beginning)) == 0;
}

/* Whether the function says nothing about the program: it is the engine's, or was added by Swift's compiler. */
static bool is_plumbing(const char *name, const char *file) {
    return starts_with(name, "cco_") || (file && strstr(file, "Sources/CCoCore/")) ||
           starts_with(name, "reabstraction thunk") || starts_with(name, "partial apply forwarder") ||
           starts_with(name, "protocol witness for");
}

/* The file decides where it is known, since a program may extend our types and Swift's. */
static origin origin_of(const char *symbol, const char *file, uint64_t line) {
    if (strcmp(symbol, "cco_fiber_base") == 0) return BASE;
    if (file && line) return strstr(file, "Sources/CoCore/") ? LIBRARY : PROGRAM;
    if (starts_with(symbol, "$s6CoCore") || (starts_with(symbol, "$sSo") && strstr(symbol, "cco_"))) return LIBRARY;
    return starts_with(symbol, "$ss") || starts_with(symbol, "$sS") ? SWIFT : PROGRAM;
}

static void write_function(const char *symbol, const char *file, uint64_t line, FILE *out) {
    char *demangled = cco_swift_demangle(symbol);
    const char *name = demangled ? demangled : symbol;
    origin from = origin_of(symbol, file, line);
    if (from == BASE || !is_plumbing(name, file)) {
        int length = (int)(demangled ? strlen(name) : strcspn(name, "@")); /* no symbol version */
        fprintf(out, "%c%.*s", from, length, name);
        if (file && line && from != BASE) fprintf(out, " at %s:%" PRIu64, basename(file), line);
        fputc('\n', out);
    }
    free(demangled);
}

static uint64_t number_in(const cco_libdw *dw, Dwarf_Die *entry, unsigned attribute) {
    uint64_t number = 0;
    dw->dwarf_formudata(dw->dwarf_attr_integrate(entry, attribute, &(Dwarf_Attribute){0}), &number);
    return number;
}

static const char *text_in(const cco_libdw *dw, Dwarf_Die *entry, unsigned attribute) {
    return dw->dwarf_formstring(dw->dwarf_attr_integrate(entry, attribute, &(Dwarf_Attribute){0}));
}

/* Swift's optimiser leaves some lines in a file that does not exist. */
static void move_to(search *at, const char *file, uint64_t line) {
    at->file = file;
    at->line = file && !strstr(file, "<compiler-generated>") ? line : 0;
}

/* Writes it, and moves the search's place to where it was called. */
static void write_inlined_call(search *at, Dwarf_Die *call) {
    const cco_libdw *dw = at->dw;
    const char *symbol = text_in(dw, call, DW_AT_linkage_name);
    if (!symbol) symbol = text_in(dw, call, DW_AT_name);
    if (symbol && at->out) write_function(symbol, at->file, at->line, at->out);
    Dwarf_Files *files = NULL;
    dw->dwarf_getsrcfiles(at->unit, &files, NULL);
    const char *file = dw->dwarf_filesrc(files, number_in(dw, call, DW_AT_call_file), NULL, NULL);
    move_to(at, file, number_in(dw, call, DW_AT_call_line));
}

/* Innermost first. Returns whether the address is below `parent`. dwarf_getscopes would do, but it does not look inside
 * the entries for modules and types, where Swift puts its functions. */
static bool write_inlined_calls(search *at, Dwarf_Die *parent, int depth) {
    const cco_libdw *dw = at->dw;
    Dwarf_Die entry;
    if (depth == DEEPEST_NESTING || dw->dwarf_child(parent, &entry) != 0) return false;
    do {
        bool has_address = dw->dwarf_haspc(&entry, at->address) > 0;
        int tag = dw->dwarf_tag(&entry);
        if (!has_address && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)) continue;
        if (!write_inlined_calls(at, &entry, depth + 1) && !has_address) continue;
        if (tag == DW_TAG_inlined_subroutine) write_inlined_call(at, &entry);
        return true;
    } while (dw->dwarf_siblingof(&entry, &entry) == 0);
    return false;
}

static void read_line_table(search *at) {
    Dwarf_Line *row = at->dw->dwarf_getsrc_die(at->unit, at->address);
    int line = 0;
    bool is_known = row && at->dw->dwarf_lineno(row, &line) == 0;
    move_to(at, is_known ? at->dw->dwarf_linesrc(row, NULL, NULL) : NULL, (uint64_t)line);
}

/* Swift gives no line to the calls that it adds, such as a `for` loop's to next(), and that is where many coroutines
 * wait. The nearest code before the call that has a line stands in for it. */
static void borrow_earlier_line(search *at, Dwfl_Module *module, uint64_t bias, const char *symbol) {
    search earlier = {.dw = at->dw, .unit = at->unit, .address = at->address};
    while (!earlier.line && at->address - --earlier.address <= FARTHEST_LINE) read_line_table(&earlier);
    if (!earlier.line || at->dw->dwfl_module_addrname(module, earlier.address + bias) != symbol) return;
    write_inlined_calls(&earlier, earlier.unit, 0);
    *at = earlier;
}

static bool describe_by_libdw(uintptr_t address, FILE *out) {
    const cco_libdw *dw = cco_libdw_load();
    Dwfl_Module *module = dw->dwfl_addrmodule(session, address);
    const char *symbol = module ? dw->dwfl_module_addrname(module, address) : NULL;
    if (!symbol) return false;
    search at = {.dw = dw, .out = out};
    /* Unit by unit: dwfl_module_getsrc needs .debug_aranges, which Clang and Swift do not write. */
    for (uint64_t bias; (at.unit = dw->dwfl_module_nextcu(module, at.unit, &bias));) {
        at.address = address - bias;
        if (dw->dwarf_haspc(at.unit, at.address) <= 0) continue;
        read_line_table(&at);
        write_inlined_calls(&at, at.unit, 0);
        if (!at.line) borrow_earlier_line(&at, module, bias, symbol);
        break;
    }
    write_function(symbol, at.file, at.line, out);
    return true;
}

/* The offset in the file is what addr2line takes. */
static void describe_by_loader(uintptr_t address, FILE *out) {
    Dl_info found;
    if (address - (uintptr_t)cco_fiber_base < BASE_CALL_END) { /* the loader does not know it, since it is hidden */
        write_function("cco_fiber_base", NULL, 0, out);
    } else if (!dladdr((void *)address, &found)) {
        fprintf(out, "%c0x%" PRIxPTR "\n", PROGRAM, address);
    } else if (found.dli_sname) {
        write_function(found.dli_sname, NULL, 0, out);
    } else {
        uintptr_t offset = address - (uintptr_t)found.dli_fbase;
        fprintf(out, "%c%s+0x%" PRIxPTR "\n", PROGRAM, basename(found.dli_fname), offset);
    }
}

static int by_address(const void *left, const void *right) {
    uintptr_t a = ((const description *)left)->address;
    uintptr_t b = ((const description *)right)->address;
    return (a > b) - (a < b);
}

static const char *lines_for(uintptr_t address) {
    description **found = tfind(&(description){.address = address}, &known, by_address);
    if (found) return (*found)->lines;
    description *fresh = cco_checked(malloc(sizeof *fresh));
    fresh->address = address;
    size_t length;
    FILE *out = cco_checked(open_memstream(&fresh->lines, &length));
    if (!cco_symbols_session() || !describe_by_libdw(address, out)) describe_by_loader(address, out);
    fclose(out);
    cco_checked(tsearch(fresh, &known, by_address));
    return cco_checked(fresh->lines);
}

static void forget(void *entry) {
    free(((description *)entry)->lines);
    free(entry);
}

/* Another library may be loaded where one was unloaded. */
static int forget_if_unloaded(struct dl_phdr_info *file, size_t size, void *unused) {
    (void)size;
    (void)unused;
    if (file->dlpi_subs != unloads) {
        unloads = file->dlpi_subs;
        tdestroy(known, forget);
        known = NULL;
    }
    return 1;
}

void cco_symbols_lock(void) {
    pthread_mutex_lock(&lock);
    dl_iterate_phdr(forget_if_unloaded, NULL);
}

void cco_symbols_unlock(void) {
    if (session) cco_libdw_load()->dwfl_end(session);
    session = NULL;
    pthread_mutex_unlock(&lock);
}

Dwfl *cco_symbols_session(void) {
    if (!session) session = cco_libdw_begin();
    return session;
}

void cco_symbols_trim(cco_frames *frames) {
    size_t kept = 0;
    for (size_t i = 0; i < frames->count; i++) {
        if (*lines_for(frames->addresses[i])) frames->addresses[kept++] = frames->addresses[i];
    }
    frames->count = kept;
}

static const char *next_line(const char *line) { return strchr(line, '\n') + 1; }

/* Whose function made the call, looking through Swift's library. */
static origin caller_of(const cco_frames *frames, size_t index, const char *line) {
    for (line = next_line(line);; line = lines_for(frames->addresses[index])) {
        while (*line == SWIFT) line = next_line(line);
        if (*line) return (origin)*line;
        if (++index == frames->count) return PROGRAM;
    }
}

static bool has_program(const cco_frames *frames) {
    for (size_t i = 0; i < frames->count; i++) {
        for (const char *line = lines_for(frames->addresses[i]); *line; line = next_line(line)) {
            if (*line == PROGRAM) return true;
        }
    }
    return false;
}

void cco_symbols_write(const cco_frames *frames, int indent, FILE *out) {
    bool shows_all = !has_program(frames);
    unsigned number = 0;
    for (size_t i = 0; i < frames->count; i++) {
        for (const char *line = lines_for(frames->addresses[i]); *line; line = next_line(line)) {
            if (shows_all || *line == PROGRAM || *line == BASE || caller_of(frames, i, line) == PROGRAM) {
                fprintf(out, "%*s#%u %.*s", indent, "", number++, (int)(next_line(line) - line - 1), line + 1);
            }
        }
    }
}
