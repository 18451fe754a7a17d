/* Three kinds of test. A TEST is a coroutine under cco_run, so all that it launches shares one thread, and a call that
 * really blocked would hang it. The other two run once on a plain thread and then inside cco_nonblocking, and must NOTE
 * the same results and errno both times. Of those, a SUSPENDS test must have let another coroutine run, and a
 * GOES_THROUGH test must not. */
#pragma once

#include <cco_nonblocking.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { PLAIN_TEST, SUSPENDING_TEST, DIRECT_TEST } test_kind;
void add_test(const char *name, test_kind kind, void (*body)(void));

#define DEFINE_TEST(name, kind)                                                                                        \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, kind, name); }                         \
    static void name(void)
#define TEST(name) DEFINE_TEST(name, PLAIN_TEST)
#define SUSPENDS(name) DEFINE_TEST(name, SUSPENDING_TEST)
#define GOES_THROUGH(name) DEFINE_TEST(name, DIRECT_TEST)

__attribute__((noreturn)) void fail_test(const char *file, int line, const char *text);
#define CHECK(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition))

/* errno starts at a value that no call gives, so that one which succeeds must have left it alone. */
#define NOTE(expression) (errno = EDOM, note(#expression, (long)(expression)))
long note(const char *text, long result);

/* Runs `action` beside the test after a moment, in which the test's next call begins to wait: on a thread of its own,
 * or in a coroutine, as the test is. Only one at a time. */
void later(void (*action)(void));
void finish_later(void);

/* Calls `action` inside cco_nonblocking. The second is a cco_body. */
cco_status in_scope(void (*action)(void));
cco_status as_scope(void *action);

/* On loopback, at a port of the kernel's choice. */
int bound_socket(int type, struct sockaddr_in *address);
int connected_socket(const struct sockaddr_in *address);
