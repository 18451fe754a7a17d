/* Finds the frames in a copy of a stack. The C library keeps no frame pointers, so libdw follows its unwind tables.
 * Those need the frame pointer on reaching code that keeps one, and the kernel does not tell a blocked thread's. From
 * wherever the tables stop, the chain of frame pointers is therefore found by its shape. */
#include "debug/sample.h"
#include "fiber/frames.h"

#include <dlfcn.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { FRAME_POINTER = 6, STACK_POINTER = 7, LINK = -1 }; /* as DWARF numbers them */
#else
enum { FRAME_POINTER = 29, LINK = 30, STACK_POINTER = 31 };
#endif

typedef struct {
    const cco_sample *sample;
    size_t used; /* words of the stack that the frames so far have covered */
} unwinding;

static pid_t next_thread(Dwfl *session, void *context, void **thread_context) {
    (void)session;
    if (*thread_context) return 0;
    *thread_context = context;
    return getpid();
}

static bool read_word(Dwfl *session, uint64_t address, uint64_t *result, void *context) {
    (void)session;
    unwinding *state = context;
    size_t index = (address - state->sample->stack_pointer) / sizeof(uintptr_t);
    if (address % sizeof(uintptr_t) != 0 || index >= state->sample->count) return false;
    *result = state->sample->words[index];
    if (index >= state->used) state->used = index + 1;
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
    const cco_libdw *dw = cco_libdw_load();
    const cco_sample *sample = ((unwinding *)context)->sample;
    dw->dwfl_thread_state_register_pc(thread, sample->program_counter);
    if (sample->frame_pointer) dw->dwfl_thread_state_registers(thread, FRAME_POINTER, 1, &sample->frame_pointer);
    if (sample->link) dw->dwfl_thread_state_registers(thread, LINK, 1, &sample->link);
    return dw->dwfl_thread_state_registers(thread, STACK_POINTER, 1, &sample->stack_pointer);
}

static int note_frame(Dwfl_Frame *frame, void *context) {
    cco_frames *frames = context;
    uint64_t address;
    if (!cco_libdw_load()->dwfl_frame_pc(frame, &address, NULL) || !address) return 1;
    frames->addresses[frames->count] = frames->count ? address - 1 : address;
    return ++frames->count == CCO_MOST_FRAMES;
}

static bool is_code(uintptr_t address) { return dladdr((void *)address, &(Dl_info){0}); }

/* The chain starts at the first word from which two frames in a row return into code. */
static void follow_frame_pointers(const cco_sample *sample, size_t index, cco_frames *frames) {
    cco_stack_view stack = {sample->stack_pointer, sample->words, sample->count};
    uintptr_t *found = &frames->addresses[frames->count];
    for (; index < sample->count; index++) {
        uintptr_t frame_pointer = stack.address + index * sizeof(uintptr_t);
        size_t count = cco_walk_frames(stack, frame_pointer, found, CCO_MOST_FRAMES - frames->count);
        size_t believed = 0;
        while (count > 1 && believed < count && is_code(found[believed])) believed++;
        if (believed < 2) continue;
        frames->count += believed;
        return;
    }
}

void cco_sample_unwind(const cco_sample *sample, cco_frames *frames) {
    static const Dwfl_Thread_Callbacks callbacks = {
        .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = set_registers};
    unwinding state = {sample, 0};
    frames->count = 0;
    Dwfl *session = cco_symbols_session();
    if (session && cco_libdw_load()->dwfl_attach_state(session, NULL, getpid(), &callbacks, &state)) {
        cco_libdw_load()->dwfl_getthread_frames(session, getpid(), note_frame, frames);
    }
    if (frames->count == 0) frames->addresses[frames->count++] = sample->program_counter;
    follow_frame_pointers(sample, state.used, frames);
}
