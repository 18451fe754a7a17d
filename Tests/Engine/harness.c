#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TESTS = 256, SKIPPED = 77, WATCHDOG_SECONDS = 60 };

static struct {
    const char *name;
    void (*run)(void);
} tests[MOST_TESTS];
static size_t test_count;
static size_t current;

void register_test(const char *name, void (*test)(void)) {
    CHECK(test_count < MOST_TESTS);
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

void fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

void skip(const char *reason) {
    fputs(reason, stderr);
    _exit(SKIPPED);
}

void check_equal(const char *file, int line, const char *what, long actual, long expected) {
    if (actual != expected) fail(file, line, "%s is %ld, not %ld", what, actual, expected);
}

void check_status(const char *file, int line, const char *what, cco_status actual, cco_status expected) {
    if (actual == expected) return;
    fail(file, line, "%s gave \"%s\", not \"%s\"", what, cco_status_name(actual), cco_status_name(expected));
}

void check_contains(const char *file, int line, const char *text, const char *part) {
    if (!text || !strstr(text, part)) fail(file, line, "\"%s\" is not in \"%s\"", part, text ? text : "(null)");
}

bool is_forced(const char *name) {
    const char *forced = getenv("COKIT_FALLBACKS");
    return forced && strstr(forced, name);
}

static unsigned watchdog_seconds(void) {
    const char *chosen = getenv("COKIT_WATCHDOG_SECONDS");
    return chosen ? (unsigned)strtoul(chosen, NULL, 10) : WATCHDOG_SECONDS;
}

outcome in_child_process(void (*action)(void)) {
    FILE *errors = tmpfile();
    CHECK(errors);
    fflush(stdout);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        alarm(watchdog_seconds());
        action();
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    outcome result = {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
    CHECK(pread(fileno(errors), result.errors, sizeof result.errors - 1, 0) >= 0);
    fclose(errors);
    return result;
}

/* Other threads may still be clearing up, so a leak is a count that stays. */
static void run_current_test(void) {
    tests[current].run();
    for (cco_count kind = 0; kind < CCO_COUNT_KINDS; kind++) {
        for (unsigned waited = 0; cco_census(kind) != 0; waited++) {
            if (waited == watchdog_seconds() * 100) fail(__FILE__, __LINE__, "census count %d is not back at 0", kind);
            usleep(1000);
        }
    }
}

/* Runs the tests whose names contain the argument, or all. One that prints on stderr has failed. */
int main(int count, char **arguments) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int passed = 0;
    int failed = 0;
    for (current = 0; current < test_count; current++) {
        if (count > 1 && !strstr(tests[current].name, arguments[1])) continue;
        outcome result = in_child_process(run_current_test);
        if (result.status == SKIPPED) {
            printf("skipped %s: %s\n", tests[current].name, result.errors);
        } else if (result.status == 0 && !result.errors[0]) {
            passed++;
        } else {
            failed++;
            const char *ending = result.status > 128 ? strsignal(result.status - 128) : "";
            printf("FAILED %s: %s%s\n", tests[current].name, result.errors, ending);
        }
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
