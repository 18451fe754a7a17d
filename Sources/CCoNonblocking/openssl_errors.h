/* OpenSSL keeps one queue of errors for each thread, and reads it to tell why a call failed. Coroutines that share a
 * thread would clear and read each other's. So a scope takes its errors with it when it waits.
 *
 * All of this does nothing in a program that does not link OpenSSL 3. */
#pragma once

#pragma GCC visibility push(hidden)

/* A list, oldest first. NULL is the empty one. */
typedef struct ccn_openssl_error *ccn_openssl_errors;

/* Empties the thread's queue. */
ccn_openssl_errors ccn_openssl_take(void);
/* Makes them the thread's whole queue, and frees the list. */
void ccn_openssl_restore(ccn_openssl_errors errors);
/* The same, but newer errors stay instead: the caller of a scope reads those as it would errno. */
void ccn_openssl_restore_unless_replaced(ccn_openssl_errors errors);

#pragma GCC visibility pop
