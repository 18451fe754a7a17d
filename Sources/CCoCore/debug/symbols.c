#include "debug/symbols.h"
#include "base/base.h"
#include "debug/common.h"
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

/* The search for one address in one compilation unit. */
typedef struct {
    const cco_libdw *dw;
    Dwarf_Die *unit;
    uint64_t address;
    const char *file; /* with `line`, the place in the next function to be added */
    uint64_t line;
    cco_location *found; /* NULL to find only the place */
} search;

void cco_fiber_base(void); /* in fiber/switch_*.S */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static Dwfl *session;
static void *known;                /* a tsearch tree of cco_location */
static unsigned long long unloads; /* of libraries, when `known` was begun */

/* Takes over `file`. */
static void add_function(cco_location *location, const char *symbol, char *file, uint64_t line) {
    char *name = cco_swift_demangle(symbol);
    if (!name) name = strndup(symbol, strcspn(symbol, "@")); /* no symbol version */
    CCO_MAKE_ROOM(location->functions, location->count, location->capacity);
    location->functions[location->count++] =
        (cco_function){cco_checked(strdup(symbol)), cco_checked(name), cco_checked(file), (uint32_t)line};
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

/* A compiler may give a path from the folder in which it ran. */
static void add_at_place(const search *at, const char *symbol) {
    const char *folder = at->file && *at->file != '/' ? text_in(at->dw, at->unit, DW_AT_comp_dir) : NULL;
    cco_text path;
    fprintf(cco_text_begin(&path), "%s%s%s", folder ? folder : "", folder ? "/" : "", at->file ? at->file : "");
    add_function(at->found, symbol, cco_text_end(&path), at->line);
}

/* Adds it, and moves the search's place to where it was called. */
static void add_inlined_call(search *at, Dwarf_Die *call) {
    const cco_libdw *dw = at->dw;
    const char *symbol = text_in(dw, call, DW_AT_linkage_name);
    if (!symbol) symbol = text_in(dw, call, DW_AT_name);
    if (symbol && at->found) add_at_place(at, symbol);
    Dwarf_Files *files = NULL;
    dw->dwarf_getsrcfiles(at->unit, &files, NULL);
    const char *file = dw->dwarf_filesrc(files, number_in(dw, call, DW_AT_call_file), NULL, NULL);
    move_to(at, file, number_in(dw, call, DW_AT_call_line));
}

/* Innermost first. Returns whether the address is below `parent`. dwarf_getscopes would do, but it does not look inside
 * the entries for modules and types, where Swift puts its functions. */
static bool add_inlined_calls(search *at, Dwarf_Die *parent, int depth) {
    const cco_libdw *dw = at->dw;
    Dwarf_Die entry;
    if (depth == DEEPEST_NESTING || dw->dwarf_child(parent, &entry) != 0) return false;
    do {
        bool has_address = dw->dwarf_haspc(&entry, at->address) > 0;
        int tag = dw->dwarf_tag(&entry);
        /* A function is searched even without the address, since Swift puts an async closure's entry inside it. */
        if (!has_address && tag == DW_TAG_inlined_subroutine) continue;
        if (!add_inlined_calls(at, &entry, depth + 1) && !has_address) continue;
        if (tag == DW_TAG_inlined_subroutine) add_inlined_call(at, &entry);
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
    add_inlined_calls(&earlier, earlier.unit, 0);
    move_to(at, earlier.file, earlier.line);
}

static bool describe_by_libdw(cco_location *location) {
    uintptr_t address = location->address;
    const cco_libdw *dw = cco_libdw_load();
    Dwfl_Module *module = dw->dwfl_addrmodule(session, address);
    const char *symbol = module ? dw->dwfl_module_addrname(module, address) : NULL;
    if (!symbol) return false;
    search at = {.dw = dw, .found = location};
    /* Unit by unit: dwfl_module_getsrc needs .debug_aranges, which Clang and Swift do not write. */
    for (uint64_t bias; (at.unit = dw->dwfl_module_nextcu(module, at.unit, &bias));) {
        at.address = address - bias;
        if (dw->dwarf_haspc(at.unit, at.address) <= 0) continue;
        read_line_table(&at);
        add_inlined_calls(&at, at.unit, 0);
        if (!at.line) borrow_earlier_line(&at, module, bias, symbol);
        break;
    }
    add_at_place(&at, symbol);
    return true;
}

static void describe_by_loader(cco_location *location) {
    uintptr_t address = location->address;
    cco_text symbol;
    FILE *out = cco_text_begin(&symbol);
    Dl_info found;
    if (address - (uintptr_t)cco_fiber_base < BASE_CALL_END) { /* the loader does not know it, since it is hidden */
        fputs("cco_fiber_base", out);
    } else if (!dladdr((void *)address, &found)) {
        fprintf(out, "0x%" PRIxPTR, address);
    } else if (found.dli_sname) {
        fputs(found.dli_sname, out);
    } else {
        fprintf(out, "%s+0x%" PRIxPTR, basename(found.dli_fname), address - (uintptr_t)found.dli_fbase);
    }
    add_function(location, cco_text_end(&symbol), strdup(""), 0);
    free(symbol.text);
}

static int by_address(const void *left, const void *right) {
    return CCO_COMPARE(((const cco_location *)left)->address, ((const cco_location *)right)->address);
}

const cco_location *cco_symbols_find(uintptr_t address) {
    cco_location *found = cco_intern(&known, &(cco_location){.address = address}, sizeof *found, by_address);
    if (found->count == 0 && (!cco_symbols_session() || !describe_by_libdw(found))) describe_by_loader(found);
    return found;
}

static void forget(void *entry) {
    cco_location *location = entry;
    for (size_t i = 0; i < location->count; i++) {
        free((char *)location->functions[i].symbol);
        free((char *)location->functions[i].name);
        free((char *)location->functions[i].file);
    }
    free(location->functions);
    free(location);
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

bool cco_symbolize(const uintptr_t *addresses, size_t count,
                   void (*each)(size_t index, const cco_function *function, void *context), void *context) {
    cco_symbols_lock();
    for (size_t i = 0; i < count; i++) {
        const cco_location *location = cco_symbols_find(addresses[i]);
        for (size_t j = 0; j < location->count; j++) each(i, &location->functions[j], context);
    }
    cco_symbols_unlock();
    return cco_libdw_load() != NULL;
}
