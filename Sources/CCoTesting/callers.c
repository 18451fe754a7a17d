#include "callers.h"
#include "cco_libc.h"
#include "memory.h"

#include <limits.h>
#include <link.h>
#include <unwind.h>

/* The deepest that NSLock and its like nest above the call that is replaced. */
enum { FOUNDATION_FRAMES = 2 };
enum { SMALL_FRAME_WORDS = 8 };

typedef struct {
    uintptr_t start, size;
    cct_origin origin;
    bool is_code;
} segment;

/* Set before main. */
static segment *segments;
static size_t segment_count;
static segment swift_dispatch; /* its code */

_Thread_local uintptr_t cct_caller_of_dispatch;

static bool is_beside_program(const char *path) {
    char program[PATH_MAX], library[PATH_MAX];
    if (!realpath("/proc/self/exe", program) || !realpath(path, library)) return false;
    size_t length = (size_t)(strrchr(program, '/') - program);
    return strrchr(library, '/') == library + length && strncmp(program, library, length) == 0;
}

static cct_origin origin_of_file(const char *path) {
    if (strstr(path, "/libFoundation.so")) return CCT_IN_FOUNDATION;
    if (strstr(path, "/libdispatch.so")) return CCT_IN_DISPATCH;
    if (strstr(path, "/libswiftDispatch.so")) return CCT_IN_SWIFT_DISPATCH;
    if (strstr(path, "/libXCTest.so")) return CCT_IN_XCTEST;
    return !path[0] || is_beside_program(path) ? CCT_IN_PROGRAM : CCT_ELSEWHERE;
}

static int add_segments(struct dl_phdr_info *file, size_t size, void *unused) {
    (void)size, (void)unused;
    cct_origin origin = origin_of_file(file->dlpi_name);
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD || origin == CCT_ELSEWHERE) continue;
        CCT_APPEND(segments, segment_count,
                   (segment){file->dlpi_addr + part->p_vaddr, part->p_memsz, origin, part->p_flags & PF_X});
        if (origin == CCT_IN_SWIFT_DISPATCH && part->p_flags & PF_X) swift_dispatch = segments[segment_count - 1];
    }
    return 0;
}

void cct_map_program(void) { dl_iterate_phdr(add_segments, NULL); }

CCO_UNINSTRUMENTED static const segment *segment_of(uintptr_t address) {
    for (size_t i = 0; i < segment_count; i++) {
        if (address - segments[i].start < segments[i].size) return &segments[i];
    }
    return NULL;
}

CCO_UNINSTRUMENTED cct_origin cct_origin_of(const void *address) {
    const segment *part = segment_of((uintptr_t)address);
    return part ? part->origin : CCT_ELSEWHERE;
}

/* An async function tags the frame pointer that it saves, so the walk ends with the innermost of those. */
__attribute__((noinline)) void cct_backtrace(cco_place *place) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    place->count = cco_backtrace(frame, frame, place->addresses, CCO_PLACE_FRAMES);
    for (size_t i = 0; i < place->count && cct_caller_of_dispatch; i++) {
        if (place->addresses[i] - swift_dispatch.start >= swift_dispatch.size) continue;
        place->addresses[i] = cct_caller_of_dispatch;
        place->count = i + 1;
    }
}

typedef struct {
    const uintptr_t *stack; /* of the outermost frame in Swift's Dispatch module so far */
    uintptr_t caller;
} unwinding;

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *context) {
    unwinding *found = context;
    uintptr_t address = _Unwind_GetIP(frame) - 1;
    if (address - swift_dispatch.start < swift_dispatch.size) {
        found->stack = (const uintptr_t *)_Unwind_GetCFA(frame);
    } else if (found->stack) {
        found->caller = address;
        return _URC_END_OF_STACK;
    }
    return _URC_NO_REASON;
}

/* The module's smallest functions have no unwinding tables either. They have no variables, so the first address of code
 * on their stack is the one that they return to. */
CCO_UNINSTRUMENTED static uintptr_t find_caller_of_dispatch(void) {
    unwinding found = {NULL, 0};
    _Unwind_Backtrace(look_at_frame, &found);
    for (size_t word = 0; !found.caller && found.stack && word < SMALL_FRAME_WORDS; word++) {
        const segment *part = segment_of(found.stack[word]);
        if (part && part->is_code && part->origin != CCT_IN_SWIFT_DISPATCH) found.caller = found.stack[word] - 1;
    }
    return found.caller;
}

bool cct_is_programs_call(const void *caller) {
    cct_origin origin = cct_origin_of(caller);
    if (origin == CCT_IN_SWIFT_DISPATCH) {
        cct_caller_of_dispatch = find_caller_of_dispatch();
        return cct_origin_of((void *)cct_caller_of_dispatch) == CCT_IN_PROGRAM;
    }
    if (origin != CCT_IN_FOUNDATION) return origin == CCT_IN_PROGRAM;
    cco_place place;
    cct_backtrace(&place);
    size_t first = 0;
    while (first < place.count && place.addresses[first] != (uintptr_t)caller - 1) first++;
    for (size_t i = first + 1; i <= first + FOUNDATION_FRAMES && i < place.count && origin == CCT_IN_FOUNDATION; i++) {
        origin = cct_origin_of((void *)place.addresses[i]);
    }
    return origin == CCT_IN_PROGRAM;
}
