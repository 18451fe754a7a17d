/* One real thread watches the run whose turn it is, and does for that run's signal handlers what is not safe in one.
 *
 * A trap: the handler says the seed, has the watchdog tell the story, and passes the signal on.
 *
 * A step that computes for long may be spinning until another changes something, which on real threads it would. So the
 * watchdog sends a signal, whose handler interrupts the step if that is in the program's own Swift code. A step that
 * has still not ended after ten seconds fails its run. One that cannot be interrupted stops the process, after twenty.
 */
#include "watchdog.h"
#include "cco_futex.h"
#include "clocks.h"
#include "originals.h"
#include "tasks.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define STALL_SIGNAL (SIGRTMAX - 3)
/* Time is counted in the watchdog's own ticks, so none passes while a debugger has stopped the process. */
#define TICK (5 * CCO_MILLISECOND)
enum { TICKS_A_SECOND = CCO_SECOND / TICK, HOPELESS_TICKS = 2 * CCT_LONGEST_STEP_SECONDS * TICKS_A_SECOND };
/* CPU time in one step before a search's first interruption. Those that follow take one tick. Lower, and honest work
 * makes runs that cannot be replayed. Guessed. */
#define LONG_COMPUTATION (500 * CCO_MILLISECOND)
/* A handler's wait for the watchdog, which may need a lock that the stopped thread holds. */
enum { LONGEST_REQUEST_TICKS = 20 * TICKS_A_SECOND };

typedef enum { NO_REQUEST, IS_SWIFT_CODE, TELL_STORY, YES, NO } request_state;

_Atomic uint64_t cct_step_counter;

/* Of the run whose turn it is. The watchdog must not read the run itself, unless a handler has stopped its thread. */
static _Atomic pid_t watched_thread;
static _Atomic clockid_t watched_cpu_clock;
static _Atomic bool search_has_stalled;
static _Atomic bool is_hopeless;
static _Atomic bool is_dormant;
static sem_t doorbell;

static _Atomic request_state request;
static struct {
    cct_run *run;
    uintptr_t address;
    const char *why;
} subject; /* written before `request` */

static const int traps[] = {SIGILL, SIGTRAP, SIGABRT, SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction earlier_actions[NSIG];

static void sleep_a_tick(void) {
    struct timespec tick = cct_timespec(TICK);
    cco_enter_kernel(SYS_nanosleep, (long)&tick, 0, 0, 0, 0, 0);
}

static void note_if_swifts(size_t index, const cco_function *function, void *is_swifts) {
    (void)index;
    size_t length = strlen(function->file);
    *(bool *)is_swifts =
        function->symbol[0] == '$' || (length > 6 && strcmp(function->file + length - 6, ".swift") == 0);
}

static void serve_request(void) {
    request_state asked = request;
    bool is_swifts = false;
    if (asked == IS_SWIFT_CODE) cco_symbolize(&subject.address, 1, note_if_swifts, &is_swifts);
    if (asked == TELL_STORY) subject.run->report(subject.run->context, subject.why);
    if (asked == IS_SWIFT_CODE || asked == TELL_STORY)
        atomic_compare_exchange_strong(&request, &asked, is_swifts ? YES : NO);
}

static bool ask(request_state what) {
    request = what;
    sem_post(&doorbell);
    for (int tick = 0; request == what && tick < LONGEST_REQUEST_TICKS; tick++) sleep_a_tick();
    return atomic_exchange(&request, NO_REQUEST) == YES;
}

static void *watch(void *unused) {
    uint64_t seen = 0;
    int64_t first_cpu_time = 0;
    int64_t last_cpu_time = 0;
    for (int ticks = 0;; serve_request()) {
        struct timespec next = cct_timespec(cct_real_time(CLOCK_MONOTONIC) + TICK);
        if (sem_clockwait(&doorbell, CLOCK_MONOTONIC, &next) == 0) continue;
        uint64_t counter = cct_step_counter;
        ticks = counter == seen ? ticks + 1 : 0;
        seen = counter;
        pid_t thread = watched_thread;
        if (!thread && ticks > TICKS_A_SECOND) {
            is_dormant = true;
            if (!watched_thread) sem_wait(&doorbell);
            ticks = 0;
        }
        if (!thread || counter % 2 == 0) continue;
        int64_t cpu_time = cct_real_time(watched_cpu_clock);
        if (ticks == 0) first_cpu_time = last_cpu_time = cpu_time;
        /* The signal would cut a system call short, so a thread that is asleep in one is left alone. */
        bool computes = cpu_time - last_cpu_time > TICK / 10 &&
                        cpu_time - first_cpu_time > (search_has_stalled ? TICK / 2 : LONG_COMPUTATION);
        last_cpu_time = cpu_time;
        is_hopeless = ticks >= HOPELESS_TICKS;
        if (is_hopeless || (computes && !CCT_SANITIZED)) tgkill(getpid(), thread, STALL_SIGNAL);
    }
    return unused;
}

static void locate(const ucontext_t *context, cco_place *place) {
#if defined(__x86_64__)
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t code = (uintptr_t)registers[REG_RIP], stack = (uintptr_t)registers[REG_RSP],
              frame = (uintptr_t)registers[REG_RBP];
#else
    uintptr_t code = context->uc_mcontext.pc, stack = context->uc_mcontext.sp, frame = context->uc_mcontext.regs[29];
#endif
    place->addresses[0] = code;
    place->count = 1 + cco_backtrace(stack, frame, place->addresses + 1, CCO_PLACE_FRAMES - 1);
}

static void report_end(cct_run *run, const char *why, const ucontext_t *context) {
    static _Atomic bool has_reported; /* the report of one trap may be followed by an abort */
    if (atomic_exchange(&has_reported, true)) return;
    char line[256];
    unsigned long long seed = run->choices.plan.seed;
    int length =
        snprintf(line, sizeof line, "CoKit: a schedule fails: %s. Replay it with co_replay(%llu) or COKIT_SEED=%llu.\n",
                 why, seed, seed);
    cco_enter_kernel(SYS_write, STDERR_FILENO, (long)line, length, 0, 0, 0);
    if (!run->journal.is_closed) {
        locate(context, &run->journal.current.stop.place);
        cct_journal_conclude_step(&run->journal);
    }
    subject.run = run;
    subject.why = why;
    ask(TELL_STORY);
}

static void on_trap(int number, siginfo_t *fault, void *context) {
    if (cct_current_thread)
        report_end(cct_current_thread->run,
                   number == SIGILL || number == SIGTRAP ? "it trapped"
                   : number == SIGABRT                   ? "it aborted"
                                                         : "it crashed",
                   context);
    sigaction(number, &earlier_actions[number], NULL);
    if (fault->si_code <= 0 || number == SIGTRAP) raise(number); /* a real fault comes again by itself */
}

/* Real time has passed, so the virtual clock follows. A step that is not interrupted soon enough stays where it is. */
static void interrupt_long_step(cct_thread *thread) {
    cct_run *run = thread->run;
    int64_t length = run->search->has_stalled ? TICK : LONG_COMPUTATION;
    search_has_stalled = run->search->has_stalled = true;
    cct_run_note_escape(run, CCT_ESCAPE_LONG_STEP, NULL, &run->journal.current.stop.place);
    run->journal.current.stop.end = CCO_STEP_PAUSED;
    cct_strategy_demote(&run->strategy, thread->strand);
    cct_clock_pass(&run->clock, TICK);
    if (thread->stalled_since == 0) thread->stalled_since = cct_real_time(CLOCK_THREAD_CPUTIME_ID) - length;
    bool is_endless =
        cct_real_time(CLOCK_THREAD_CPUTIME_ID) - thread->stalled_since >= CCT_LONGEST_STEP_SECONDS * CCO_SECOND;
    run->is_stalled |= is_endless;
    if (!is_endless && run->phase == CCT_PLAYING) cct_make_ready(thread);
    cct_suspend(thread);
}

/* It runs on the step's own stack, and does not block its signal, so that stack can be left and come back to. */
static void on_stall(int number, siginfo_t *unused, void *context) {
    (void)number, (void)unused;
    static _Thread_local bool is_asking;
    cct_thread *thread = cct_current_thread;
    if (!thread || is_asking || request != NO_REQUEST) return;
    if (is_hopeless) {
        report_end(thread->run, "a step has not ended in twenty seconds, and cannot be interrupted", context);
        abort();
    }
    cco_place place;
    locate(context, &place);
    if (cct_origin_of((void *)place.addresses[0]) != CCT_IN_PROGRAM || !cct_thread_inside() || cco_step_is_in_engine())
        return;
    int earlier_errno = errno;
    is_asking = true;
    subject.address = place.addresses[0];
    bool is_swifts = ask(IS_SWIFT_CODE);
    is_asking = false;
    if (is_swifts) {
        cct_credit_step(thread);
        thread->run->journal.current.stop.place = place;
        interrupt_long_step(thread);
    }
    errno = earlier_errno;
}

static void start(void) {
    sem_init(&doorbell, 0, 0);
    sigaction(STALL_SIGNAL,
              &(struct sigaction){.sa_sigaction = on_stall, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER}, NULL);
    /* It must take none of the program's signals. */
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    pthread_t thread;
    if (CCT_ORIGINAL(pthread_create)(&thread, NULL, watch, NULL) == 0) {
        pthread_setname_np(thread, "cokit-watchdog");
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

void cct_watchdog_watch(cct_run *run) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local pid_t own_id;
    static _Thread_local clockid_t own_clock;
    if (!own_id) {
        pthread_once(&once, start);
        own_id = gettid();
        pthread_getcpuclockid(pthread_self(), &own_clock);
        sigset_t wanted; /* a thread inherits its mask, and libdispatch's block nearly all */
        sigemptyset(&wanted);
        sigaddset(&wanted, STALL_SIGNAL);
        for (size_t i = 0; i < sizeof traps / sizeof *traps; i++) sigaddset(&wanted, traps[i]);
        pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    }
    watched_cpu_clock = own_clock;
    search_has_stalled = run && run->search->has_stalled;
    watched_thread = run ? own_id : 0;
    if (run && is_dormant && atomic_exchange(&is_dormant, false)) sem_post(&doorbell);
}

static void install_handlers(void) {
    cco_step_stack_destroy(cco_step_stack_create()); /* a thread's first stack installs the engine's handler */
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof traps / sizeof *traps; i++) sigaction(traps[i], &action, &earlier_actions[traps[i]]);
}

void cct_watchdog_catch_traps(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
}
