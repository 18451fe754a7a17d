/* Reports a stack overflow. Any other fault goes to the handler that was there before, such as Swift's backtracer. */
#include "fiber/fiber.h"
#include "fiber/guard.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIGNAL_STACK_SIZE = 256 << 10 }; /* the earlier handler runs on it too */

static struct sigaction earlier;
static _Thread_local bool is_watched;
static _Thread_local void *signal_stack; /* NULL if the thread had one of its own */

/* stdio is not safe in a signal handler. */
static void say(const char *text) { (void)!write(STDERR_FILENO, text, strlen(text)); }

static void say_number(size_t number) {
    char digits[24] = {0};
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    say(first);
}

static void report(const cco_fiber *fiber) {
    size_t size = cco_stack_size(fiber->stack);
    say(fiber->generator ? "CoKit: stack overflow in generator " : "CoKit: stack overflow in coroutine ");
    if (fiber->name) {
        say("\"");
        say(fiber->name);
        say("\" ");
    }
    say("launched at ");
    say(fiber->site.file);
    say(":");
    say_number(fiber->site.line);
    say(". Its stack size is ");
    say_number(size >> 10);
    say(" KiB (");
    say_number(size);
    say(" bytes); to raise it, launch it with a larger stackSize: argument.\n");
}

static void on_fault(int signal_number, siginfo_t *fault, void *context) {
    cco_thread *thread = cco_thread_if_attached();
    uintptr_t bottom = thread ? (uintptr_t)thread->fiber->stack.bottom : 0;
    uintptr_t address = (uintptr_t)fault->si_addr;
    if (bottom && fault->si_code > 0 && address < bottom && bottom - address <= CCO_GUARD_SIZE) {
        report(thread->fiber);
        abort();
    }
    if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(signal_number, fault, context);
    } else if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) {
        earlier.sa_handler(signal_number);
    } else {
        sigaction(signal_number, &earlier, NULL);
        if (fault->si_code <= 0) raise(signal_number); /* a real fault comes again by itself */
    }
}

static void install_handler(void) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaction(SIGSEGV, &action, &earlier);
}

void cco_overflow_watch_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_watched) return;
    is_watched = true;
    pthread_once(&once, install_handler);

    /* Dispatch's threads block every signal, and a fault that is blocked kills the process without a word. */
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);

    stack_t present;
    if (sigaltstack(NULL, &present) != 0 || !(present.ss_flags & SS_DISABLE)) return;
    void *stack = mmap(NULL, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) return; /* an overflow still stops the process, only without the message */
    signal_stack = stack;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

void cco_overflow_forget_thread(void) {
    is_watched = false;
    if (!signal_stack) return;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(signal_stack, SIGNAL_STACK_SIZE);
    signal_stack = NULL;
}
