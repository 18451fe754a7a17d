/* A signal would cut a sleep or a poll short. So a thread that is blocked gets none: the kernel tells its program
 * counter and stack pointer, and its stack stands still to be copied. A thread that computes copies its own, in a
 * handler for SIGURG, which programs seldom use and debuggers pass on in silence. */
#include "debug/sample.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define PATIENCE (250 * CCO_MILLISECOND) /* for a thread that is waiting for a CPU */

static cco_sample *requested;        /* published by `requested_from` */
static _Atomic pid_t requested_from; /* whoever swaps it for 0, the handler or the caller that gives up, decides */
static sem_t answered;

/* Through /proc, which stops at the end of the stack where a plain read would fault. Safe in a signal handler. */
static void copy_stack(cco_sample *sample) {
    int memory = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0) return;
    ssize_t length = pread(memory, sample->words, sizeof sample->words, (off_t)sample->stack_pointer);
    close(memory);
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

static void ask_for_copy(cco_sample *sample, pid_t thread) {
    if (!install_handler()) return;
    requested = sample;
    atomic_store(&requested_from, thread);
    tgkill(getpid(), thread, SIGURG);
    struct timespec limit = cco_timespec(cco_read_clock(CLOCK_REALTIME) + PATIENCE);
    if (sem_timedwait(&answered, &limit) == 0 || atomic_exchange(&requested_from, 0)) return;
    while (sem_wait(&answered) != 0) continue; /* the handler has just begun */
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
    snprintf(text, sizeof text, "/proc/self/task/%d/syscall", thread);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : read(file, text, sizeof text - 1);
    if (file >= 0) close(file);
    if (length <= 0) {
        sample->state = CCO_THREAD_BLOCKS; /* for all we know, so it must get no signal */
        return;
    }
    text[length] = '\0';
    char *rest;
    long call = strtol(text, &rest, 10);
    if (rest == text) return;
    sample->state = call == SYS_futex ? CCO_THREAD_AWAITS_LOCK : CCO_THREAD_BLOCKS;
    while (*rest == ' ') {
        sample->stack_pointer = sample->program_counter;
        sample->program_counter = strtoull(rest + 1, &rest, 16);
    }
}

bool cco_sample_copy(cco_sample *sample, pid_t thread) {
    if (sample->state == CCO_THREAD_COMPUTES) {
        ask_for_copy(sample, thread);
    } else if (sample->stack_pointer) {
        copy_stack(sample);
    }
    return sample->program_counter != 0;
}
