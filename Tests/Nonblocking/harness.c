#include "harness.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum { MOST_TESTS = 128, WATCHDOG_SECONDS = 120, MOMENT_MICROSECONDS = 3000 };

typedef struct {
    const char *name;
    test_kind kind;
    void (*body)(void);
} test;

static test tests[MOST_TESTS];
static size_t test_count;
static const test *current;
static FILE *transcript;
static bool is_on_thread;
static pthread_t later_thread;
static cco_coroutine *later_coroutine;
static _Atomic bool has_other_run;

void add_test(const char *name, test_kind kind, void (*body)(void)) { tests[test_count++] = (test){name, kind, body}; }

void fail_test(const char *file, int line, const char *text) {
    fprintf(stderr, "%s:%d: %s failed: %s (errno %d)\n", file, line, current->name, text, errno);
    _exit(1);
}

long note(const char *text, long result) {
    int failure = errno;
    fprintf(transcript, "%s = %ld, %s\n", text, result, failure == EDOM ? "errno untouched" : strerrorname_np(failure));
    return result;
}

static cco_status call(void *action) {
    ((void (*)(void))action)();
    return CCO_OK;
}

cco_status as_scope(void *action) { return cco_nonblocking(call, action); }

cco_status in_scope(void (*action)(void)) { return as_scope((void *)action); }

static cco_status call_after_moment(void *action) {
    usleep(MOMENT_MICROSECONDS);
    errno = ERANGE; /* as any other user of the thread may */
    return call(action);
}

static void *later_on_thread(void *action) {
    call_after_moment(action);
    return NULL;
}

static cco_status later_in_coroutine(void *action) { return cco_nonblocking(call_after_moment, action); }

void later(void (*action)(void)) {
    if (is_on_thread) {
        CHECK(pthread_create(&later_thread, NULL, later_on_thread, (void *)action) == 0);
    } else {
        later_coroutine = cco_launch("later", later_in_coroutine, (void *)action);
    }
}

void finish_later(void) {
    if (is_on_thread) {
        CHECK(pthread_join(later_thread, NULL) == 0);
    } else {
        CHECK(cco_join(later_coroutine) == CCO_OK);
        cco_release(later_coroutine);
    }
}

int bound_socket(int type, struct sockaddr_in *address) {
    int number = socket(AF_INET, type, 0);
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    CHECK(number >= 0 && bind(number, (struct sockaddr *)address, sizeof *address) == 0);
    CHECK(getsockname(number, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0);
    return number;
}

int connected_socket(const struct sockaddr_in *address) {
    int number = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(number >= 0 && connect(number, (const struct sockaddr *)address, sizeof *address) == 0);
    return number;
}

static cco_status note_other_run(void *unused) {
    (void)unused;
    has_other_run = true;
    return CCO_OK;
}

static cco_status run_beside_other(void *is_alone_on_thread) {
    has_other_run = false;
    cco_release(cco_launch("other", note_other_run, NULL));
    cco_status status = in_scope(current->body);
    if (is_alone_on_thread) CHECK(has_other_run == (current->kind == SUSPENDING_TEST));
    return status;
}

/* `pool` is NULL for cco_run. Free the result. */
static char *transcribe(bool on_thread, cco_scheduler *pool) {
    char *text;
    size_t size;
    transcript = open_memstream(&text, &size);
    is_on_thread = on_thread;
    if (on_thread) {
        current->body();
    } else {
        CHECK((pool ? cco_run_on(pool, run_beside_other, NULL) : cco_run(run_beside_other, &text)) == CCO_OK);
    }
    fclose(transcript);
    is_on_thread = false;
    return text;
}

static void compare_with_thread(cco_scheduler *balanced) {
    char *expected = transcribe(true, NULL);
    CHECK(*expected);
    if (getenv("SHOW")) printf("---- %s\n%s", current->name, expected);
    for (int is_balanced = 0; is_balanced <= 1; is_balanced++) {
        char *found = transcribe(false, is_balanced ? balanced : NULL);
        if (strcmp(found, expected) != 0) fprintf(stderr, "On a thread:\n%s\nIn a coroutine:\n%s\n", expected, found);
        CHECK(strcmp(found, expected) == 0);
        free(found);
    }
    free(expected);
}

static void report_hang(int signal) {
    (void)signal;
    fail_test(__FILE__, __LINE__, "it hangs");
}

/* With arguments, it runs only the tests of those names. SHOW=1 prints what each notes. */
int main(int count, char **names) {
    setlinebuf(stdout);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL);
    signal(SIGPIPE, SIG_IGN);
    cco_scheduler *balanced = cco_pool_create_balanced(2);
    size_t passed = 0;
    for (current = tests; current < tests + test_count; current++) {
        bool is_chosen = count == 1;
        for (int i = 1; i < count; i++) is_chosen |= strcmp(names[i], current->name) == 0;
        if (!is_chosen) continue;
        alarm(WATCHDOG_SECONDS);
        if (current->kind == PLAIN_TEST) {
            CHECK(cco_run(call, (void *)current->body) == CCO_OK);
        } else {
            compare_with_thread(balanced);
        }
        passed++;
    }
    cco_pool_release(balanced);
    printf("%zu tests passed\n", passed);
    return passed == 0;
}
