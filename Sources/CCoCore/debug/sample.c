/* A signal that meets a thread inside a sleep or a poll cuts that call short, and no look beforehand can rule this out.
 * So the sampler sends none.
 *
 * For a thread that is blocked, the kernel tells the program counter and the stack pointer, and the stack stands still
 * to be copied. For one that computes, the sampler sets a timer on that thread's CPU clock. The kernel expires such a
 * timer only as the thread returns to user code, when no call is under way, and the thread then copies its own stack in
 * the handler. The timer's signal is SIGURG, which programs seldom use and debuggers pass on in silence. */
#include "debug/sample.h"
#include "base/clock.h"
#include "fiber/frames.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

/* The timer needs a tick of the kernel's clock, and the thread may be waiting for a CPU. */
#define TIME_PER_TRY (10 * CCO_MILLISECOND)
enum { MOST_TRIES = 50 };

/* Earlier kernels expire the timer in an interrupt, which may come inside a system call. */
#if defined(__x86_64__)
#define FIRST_SAFE_KERNEL "5.10"
#else
#define FIRST_SAFE_KERNEL "5.16"
#endif

static int memory;                   /* this process's, through /proc; published by `requested_from` */
static cco_sample *requested;        /* published by `requested_from` */
static _Atomic pid_t requested_from; /* whoever swaps it for 0, the handler or the caller that gives up, decides */
static sem_t answered;

/* The file stops at the end of the stack, where a plain read would fault. Safe in a signal handler. */
static void copy_stack(cco_sample *sample) {
    ssize_t length = pread(memory, sample->words, sizeof sample->words, (off_t)sample->stack_pointer);
    if (length > 0) sample->count = (size_t)length / sizeof *sample->words;
}

static void answer(int signal_number, siginfo_t *details, void *context) {
    (void)signal_number;
    (void)details;
    pid_t self = gettid();
    if (!atomic_compare_exchange_strong(&requested_from, &self, 0)) return;
    int interrupted_errno = errno;
    const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    requested->program_counter = (uint64_t)registers->gregs[REG_RIP];
    requested->stack_pointer = (uint64_t)registers->gregs[REG_RSP];
    requested->frame_pointer = (uint64_t)registers->gregs[REG_RBP];
#else
    requested->program_counter = registers->pc;
    requested->stack_pointer = registers->sp;
    requested->frame_pointer = registers->regs[29];
    requested->link = registers->regs[30];
#endif
    copy_stack(requested);
    sem_post(&answered);
    errno = interrupted_errno;
}

/* False if the program has a use of its own for the signal. */
static bool install_handler(void) {
    struct sigaction present;
    sigaction(SIGURG, NULL, &present);
    if (present.sa_handler != SIG_DFL) return present.sa_sigaction == answer;
    sem_init(&answered, 0, 0);
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    return sigaction(SIGURG, &action, NULL) == 0;
}

static bool can_ask(void) {
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, FIRST_SAFE_KERNEL) >= 0 && install_handler();
}

/* Returns whether the thread has filled the sample in. */
static bool ask_for_copy(cco_sample *sample, pid_t thread, clockid_t cpu_clock) {
    struct sigevent expiry = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, ._sigev_un._tid = thread};
    timer_t timer;
    if (timer_create(cpu_clock, &expiry, &timer) != 0) return false;
    requested = sample;
    atomic_store(&requested_from, thread);
    /* Not 0, nor a time that has passed: the kernel would then send the signal at once, from this thread. */
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    struct timespec limit = cco_timespec(cco_read_clock(CLOCK_MONOTONIC) + TIME_PER_TRY);
    bool is_answered = sem_clockwait(&answered, CLOCK_MONOTONIC, &limit) == 0;
    if (!is_answered && !atomic_exchange(&requested_from, 0)) { /* the handler has just begun */
        while (sem_wait(&answered) != 0) continue;
        is_answered = true;
    }
    timer_delete(timer);
    return is_answered;
}

void cco_sample_allow(void) {
    sigset_t urgent; /* Dispatch's threads block every signal */
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    pthread_sigmask(SIG_UNBLOCK, &urgent, NULL);
}

/* The file holds "running"; or a system call's number, its arguments, the stack pointer and the program counter. */
void cco_sample_glance(cco_sample *sample, pid_t thread) {
    memset(sample, 0, offsetof(cco_sample, words));
    char text[256];
    if (!cco_read_file(text, sizeof text, "/proc/self/task/%d/syscall", thread)) {
        sample->state = CCO_THREAD_BLOCKS; /* for all we know */
        return;
    }
    char *rest;
    long call = strtol(text, &rest, 10);
    if (rest == text) return;
    sample->state = call == SYS_futex ? CCO_THREAD_AWAITS_LOCK : CCO_THREAD_BLOCKS;
    while (*rest == ' ') {
        sample->stack_pointer = sample->program_counter;
        sample->program_counter = strtoull(rest + 1, &rest, 16);
    }
}

void cco_sample_take(cco_sample *sample, pid_t thread, clockid_t cpu_clock) {
    memory = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    for (int tries = can_ask() ? MOST_TRIES : 0;; tries--) {
        cco_sample_glance(sample, thread);
        if (sample->stack_pointer) copy_stack(sample);
        if (sample->state != CCO_THREAD_COMPUTES || tries == 0 || ask_for_copy(sample, thread, cpu_clock)) break;
    }
    if (memory >= 0) close(memory);
}

/* ---- Finding the frames in the copy ----
 *
 * The C library keeps no frame pointers, so libdw follows its unwind tables.
 * Those need the frame pointer on reaching code that keeps one, and the kernel does not tell a blocked thread's. From
 * wherever the tables stop, the chain of frame pointers is therefore found by its shape. */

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
