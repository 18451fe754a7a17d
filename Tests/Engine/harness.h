/* Each TEST runs in a process of its own, under a watchdog, and must leave no coroutine, stack or object behind. */
#pragma once

#include "cco_host.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define TEST(name)                                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void register_##name(void) { register_test(#name, name); }                     \
    static void name(void)

/* A test whose body is a coroutine under cco_run. */
#define COROUTINE_TEST(name)                                                                                           \
    static void body_of_##name(void);                                                                                  \
    TEST(name) { run_as_coroutine(body_of_##name); }                                                                   \
    static void body_of_##name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, "%s is false", #condition))
#define CHECK_EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, (long)(actual), (long)(expected))
#define CHECK_STATUS(call, expected) check_status(__FILE__, __LINE__, #call, call, expected)
#define CHECK_OK(call) CHECK_STATUS(call, CCO_OK)
#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, text, part)

#define COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))
#define FOREVER INT64_MAX

void register_test(const char *name, void (*test)(void));
void run_as_coroutine(void (*body)(void));
__attribute__((noreturn, format(printf, 3, 4))) void fail(const char *file, int line, const char *format, ...);
__attribute__((noreturn)) void skip(const char *reason);
void check_equal(const char *file, int line, const char *what, long actual, long expected);
void check_status(const char *file, int line, const char *what, cco_status actual, cco_status expected);
void check_contains(const char *file, int line, const char *text, const char *part);

typedef struct {
    int status; /* the exit status, or 128 plus the signal */
    char errors[4096];
} outcome;

/* Runs `action` in a child process, and keeps its stderr. Call it before the test has started any thread. */
outcome in_child_process(void (*action)(void));

/* Whether COKIT_FALLBACKS lists `name`. */
bool is_forced(const char *name);

/* A child of the caller on `scheduler`, whose body must return CCO_OK or CCO_CANCELLED. Pass the result to finish. */
cco_coroutine *launch_on(cco_scheduler *scheduler, cco_body body, void *argument);
/* Joins and releases. */
void finish(cco_coroutine *coroutine);
/* What a coroutine with that stack size would be told as it starts: CCO_OK, or why its body cannot run. */
cco_status try_to_start(cco_scheduler *scheduler, size_t stack_size, const char **reason);

/* Bodies that many tests need. The argument of the first two is an atomic_int. */
cco_status count_one(void *counter);
cco_status count_when_cancelled(void *counter);
cco_status await_promise(void *promise);
