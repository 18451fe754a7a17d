/* What has no counterpart on a thread: cancellation, closing, locks, and the edges of a scope. */
#include "pairs.h"

#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { READS = 9, CALLS = 20, HOUR = 3600 };

static int chosen_call;
static int failure;
static int listener;
static struct sockaddr_in address;

/* Each waits for ever. The first READS of them wait to read `ours`. */
static void make_chosen_call(void) {
    char byte;
    struct iovec part = {&byte, 1};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    struct pollfd wanted = {ours, POLLIN, 0};
    struct timespec hour = {HOUR, 0};
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ours, &set);
    fd_set urgent = set;
    int spare = chosen_call == 14 ? socket(AF_INET, SOCK_STREAM, 0) : epoll_create1(0);
    long result = 0;
    switch (chosen_call) {
    case 0: result = read(ours, &byte, 1); break;
    case 1: result = readv(ours, &part, 1); break;
    case 2: result = recv(ours, &byte, 1, 0); break;
    case 3: result = recvfrom(ours, &byte, 1, 0, NULL, NULL); break;
    case 4: result = recvmsg(ours, &message, 0); break;
    case 5: result = poll(&wanted, 1, -1); break;
    case 6: result = ppoll(&wanted, 1, &hour, NULL); break;
    case 7: result = select(ours + 1, &set, NULL, &urgent, NULL); break;
    case 8: result = pselect(ours + 1, &set, NULL, NULL, &hour, NULL); break;
    case 9: result = write(ours, "x", 1); break;
    case 10: result = writev(ours, &(struct iovec){big, 1}, 1); break;
    case 11: result = send(ours, "x", 1, 0); break;
    case 12: result = sendto(ours, "x", 1, 0, NULL, 0); break;
    case 13: result = sendmsg(ours, &(struct msghdr){.msg_iov = &(struct iovec){big, 1}, .msg_iovlen = 1}, 0); break;
    case 14: result = connect(spare, (struct sockaddr *)&address, sizeof address); break;
    case 15: result = epoll_wait(spare, &(struct epoll_event){0}, 1, -1); break;
    case 16: result = sleep(HOUR) > 0 ? -1 : 0; break;
    case 17: result = usleep(HOUR * 1000000U); break;
    case 18: result = nanosleep(&hour, &hour); break;
    default: result = (errno = clock_nanosleep(CLOCK_MONOTONIC, 0, &hour, NULL)) ? -1 : 0;
    }
    failure = result == -1 ? errno : wanted.revents == POLLNVAL ? EBADF : 0;
    close(spare);
}

static cco_coroutine *start_waiting(void (*action)(void)) {
    failure = -1;
    cco_coroutine *waiter = cco_launch("waiter", as_scope, (void *)action);
    CHECK(cco_pause() == CCO_OK && failure == -1);
    return waiter;
}

static void finish(cco_coroutine *waiter) {
    CHECK(cco_join(waiter) == CCO_OK);
    cco_release(waiter);
}

static void accept_nobody(void) { failure = accept(listener, NULL, NULL) < 0 ? errno : 0; }

static void check_cancellation_and_deadline(void (*action)(void)) {
    cco_coroutine *waiter = start_waiting(action);
    cco_cancel(waiter);
    finish(waiter);
    CHECK(failure == ECANCELED);
    for (failure = -1; failure == -1;) CHECK(cco_timeout(CCO_MILLISECOND, as_scope, (void *)action) == CCO_TIMED_OUT);
    CHECK(failure == ECANCELED);
}

TEST(a_cancellation_or_a_deadline_ends_every_call) {
    listener = bound_socket(SOCK_STREAM, &address);
    CHECK(listen(listener, 0) == 0);
    check_cancellation_and_deadline(accept_nobody);
    int filler = connected_socket(&address);
    CHECK(cco_wait_readable(listener) == CCO_OK);
    open_pair(UNIX);
    fill();
    for (chosen_call = 0; chosen_call < CALLS; chosen_call++) check_cancellation_and_deadline(make_chosen_call);
    close_pair();
    close(filler);
    close(listener);
}

static int old_peer;

static void close_ours_and_reuse_its_number(void) {
    int number = ours;
    old_peer = theirs;
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close(ours) == 0 && dup2(ends[0], number) == number);
    close(ends[0]);
    theirs = ends[1];
    send_hello();
}

TEST(closing_wakes_a_waiter_who_leaves_the_next_owner_of_the_number_alone) {
    for (chosen_call = 0; chosen_call <= READS; chosen_call++) {
        open_pair(UNIX);
        fill();
        cco_coroutine *waiter = start_waiting(make_chosen_call);
        CHECK(in_scope(close_ours_and_reuse_its_number) == CCO_OK);
        finish(waiter);
        char bytes[9];
        CHECK(failure == EBADF && recv(ours, bytes, sizeof bytes, MSG_DONTWAIT) == 5);
        close(old_peer);
        close_pair();
    }
}

static cco_coroutine *self;

static void call_after_cancelling(void) {
    char byte;
    struct addrinfo *found;
    cco_cancel(self);
    int file = open("/proc/self/exe", O_RDONLY);
    CHECK(read(file, &byte, 1) == 1 && close(file) == 0);
    CHECK(read(ours, &byte, 1) == -1 && errno == ECANCELED);
    CHECK(recv(ours, &byte, 1, MSG_DONTWAIT) == 1 && byte == 'h');
    if (!getenv("IS_STATIC")) CHECK(getaddrinfo("localhost", NULL, NULL, &found) == EAI_SYSTEM && errno == ECANCELED);
    failure = 0;
}

static cco_status expect_cancellation(void *action) {
    CHECK(as_scope(action) == CCO_CANCELLED);
    return CCO_OK;
}

TEST(after_a_cancellation_only_calls_that_could_block_fail_and_they_take_nothing) {
    open_pair(UNIX);
    send_hello();
    failure = -1;
    finish(self = cco_launch("cancelled", expect_cancellation, (void *)call_after_cancelling));
    CHECK(failure == 0);
    close_pair();
}

static void write_too_much(void) {
    ssize_t count = write(ours, big, BIG);
    failure = count > 0 && count < BIG ? 0 : EIO;
}

TEST(a_write_that_is_cancelled_half_way_says_how_far_it_came) {
    open_pair(UNIX);
    failure = -1;
    cco_coroutine *writer = cco_launch("writer", expect_cancellation, (void *)write_too_much);
    CHECK(cco_wait_readable(theirs) == CCO_OK);
    cco_cancel(writer);
    finish(writer);
    CHECK(failure == 0);
    close_pair();
}

static void echo_for_ever(void) {
    for (char byte = 0; write(theirs, &byte, 1) == 1 && read(ours, &byte, 1) == 1;) continue;
}

static bool should_stop;

static void ignore_failures(void) {
    while (!should_stop) failure = usleep(HOUR * 1000000U) ? errno : 0;
}

TEST(a_loop_that_never_waits_or_that_ignores_failures_starves_nobody) {
    open_pair(UNIX);
    CHECK(cco_timeout(2 * CCO_MILLISECOND, as_scope, (void *)echo_for_ever) == CCO_TIMED_OUT);
    close_pair();
    cco_coroutine *stubborn = start_waiting(ignore_failures);
    cco_cancel(stubborn);
    CHECK(cco_delay(2 * CCO_MILLISECOND) == CCO_OK);
    should_stop = true;
    finish(stubborn);
    CHECK(failure == ECANCELED);
}

static cco_status sleep_an_hour(void *unused) {
    (void)unused;
    return sleep(HOUR) > 0 && errno == ECANCELED ? CCO_CANCELLED : CCO_OK;
}

static void outlive_a_deadline(void) {
    CHECK(cco_timeout(CCO_MILLISECOND, sleep_an_hour, NULL) == CCO_TIMED_OUT);
    CHECK(usleep(1) == 0);
}

TEST(a_deadline_inside_a_scope_ends_only_its_own_body) { CHECK(in_scope(outlive_a_deadline) == CCO_OK); }

static cco_status set_flag(void *flag) {
    *(bool *)flag = true;
    return CCO_OK;
}

static bool does_sleep_suspend(void) {
    bool has_run = false;
    cco_coroutine *other = cco_launch("other", set_flag, &has_run);
    usleep(1000);
    bool had_run = has_run;
    finish(other);
    return had_run;
}

static void check_sleep_blocks(void) { CHECK(!does_sleep_suspend()); }

static void check_sleep_suspends(void) { CHECK(does_sleep_suspend()); }

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void sleep_under_each_lock(void) {
    static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_spinlock_t spin;
    pthread_spin_init(&spin, 0);
    struct timespec far = {.tv_sec = time(NULL) + HOUR};
#define HOLDING(take, release)                                                                                         \
    CHECK((take) == 0 && !does_sleep_suspend());                                                                       \
    CHECK((release) == 0 && does_sleep_suspend())
    HOLDING(pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex));
    HOLDING(pthread_mutex_trylock(&mutex) || pthread_mutex_trylock(&mutex) != EBUSY, pthread_mutex_unlock(&mutex));
    HOLDING(pthread_mutex_timedlock(&mutex, &far), pthread_mutex_unlock(&mutex));
    HOLDING(pthread_rwlock_rdlock(&shared) || pthread_rwlock_trywrlock(&shared) != EBUSY,
            pthread_rwlock_unlock(&shared));
    HOLDING(pthread_rwlock_wrlock(&shared) || pthread_rwlock_tryrdlock(&shared) != EBUSY,
            pthread_rwlock_unlock(&shared));
    HOLDING(pthread_rwlock_tryrdlock(&shared), pthread_rwlock_unlock(&shared));
    HOLDING(pthread_rwlock_trywrlock(&shared), pthread_rwlock_unlock(&shared));
    HOLDING(pthread_rwlock_timedrdlock(&shared, &far), pthread_rwlock_unlock(&shared));
    HOLDING(pthread_rwlock_timedwrlock(&shared, &far), pthread_rwlock_unlock(&shared));
    HOLDING(pthread_spin_lock(&spin) || pthread_spin_trylock(&spin) != EBUSY, pthread_spin_unlock(&spin));
    CHECK(pthread_once(&once, check_sleep_blocks) == 0 && does_sleep_suspend());
}

TEST(calls_really_block_under_a_lock_and_outside_a_scope) {
    CHECK(in_scope(sleep_under_each_lock) == CCO_OK);
    check_sleep_blocks();
    pthread_mutex_lock(&mutex);
    CHECK(in_scope(check_sleep_blocks) == CCO_OK);
    pthread_mutex_unlock(&mutex);
    CHECK(in_scope(check_sleep_suspends) == CCO_OK);
}

static cco_status block_in_child(void *unused) {
    (void)unused;
    check_sleep_blocks();
    return CCO_OK;
}

static void launch_child(void) { finish(cco_launch("child", block_in_child, NULL)); }

TEST(a_scope_does_not_reach_the_coroutines_that_it_launches) { CHECK(in_scope(launch_child) == CCO_OK); }

static _Atomic int signals;

static void sleep_in_handler(int signal) {
    int earlier_errno = errno;
    usleep(1000);
    signals += signal == SIGUSR1;
    errno = earlier_errno;
}

static void handle_signals(void) {
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = sleep_in_handler, .sa_flags = SA_RESTART}, NULL) == 0);
    signals = 0;
}

static pthread_t reader;

static void signal_reader_and_send(void) {
    pthread_kill(reader, SIGUSR1);
    send_hello();
}

SUSPENDS(a_read_goes_on_after_a_signal) {
    handle_signals();
    open_pair(UNIX);
    reader = pthread_self();
    later(signal_reader_and_send);
    char bytes[9];
    NOTE(read(ours, bytes, sizeof bytes));
    finish_later();
    while (signals == 0) usleep(100);
    NOTE(signals);
    close_pair();
}

/* Thread Sanitizer runs a handler later, as a plain call, and cannot follow a fork. */
#ifndef __SANITIZE_THREAD__
GOES_THROUGH(a_signal_handler_never_suspends) {
    handle_signals();
    NOTE(raise(SIGUSR1));
    NOTE(signals);
}

static void fork_and_sleep(void) {
    bool has_run = false;
    cco_coroutine *other = cco_launch("other", set_flag, &has_run);
    pid_t child = fork();
    if (child == 0) _exit(usleep(1000) == 0 && !has_run ? 7 : 1);
    int status;
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
    finish(other);
}

TEST(the_child_of_a_fork_runs_none_of_its_parents_coroutines) { CHECK(in_scope(fork_and_sleep) == CCO_OK); }
#endif

enum { ACCEPTORS = 8, CLIENTS = 200 };
static _Atomic int accepted;

static void accept_all(void) {
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) accepted++;
    CHECK(errno == ECANCELED);
}

static void connect_all(void) {
    for (int i = 0; i < CLIENTS; i++) {
        char byte;
        int client = connected_socket(&address);
        CHECK(read(client, &byte, 1) == 0);
        close(client);
    }
}

/* One that had lost the race for a client and blocked could not be cancelled. */
TEST(acceptors_on_several_threads_share_a_listener) {
    listener = bound_socket(SOCK_STREAM, &address);
    CHECK(listen(listener, 8) == 0);
    cco_scheduler *pools[] = {cco_pool_create(1), cco_pool_create(1)};
    cco_coroutine *acceptors[ACCEPTORS];
    for (int i = 0; i < ACCEPTORS; i++) acceptors[i] = cco_launch_on(pools[i % 2], NULL, as_scope, (void *)accept_all);
    CHECK(in_scope(connect_all) == CCO_OK && accepted == CLIENTS);
    for (int i = 0; i < ACCEPTORS; i++) cco_cancel(acceptors[i]);
    for (int i = 0; i < ACCEPTORS; i++) finish(acceptors[i]);
    cco_pool_release(pools[0]);
    cco_pool_release(pools[1]);
    close(listener);
}
