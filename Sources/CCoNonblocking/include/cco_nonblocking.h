/* Makes blocking C libraries suspend a coroutine instead of blocking its thread. Link with `cco-nonblocking`. */
#ifndef CCO_NONBLOCKING_H
#define CCO_NONBLOCKING_H

#include <cco.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Suspends. Calls `body`, in which the C library's blocking calls leave the thread to other coroutines, whichever
 * library makes them: reads and writes on sockets, pipes and terminals, connect, accept, poll, select, epoll_wait, the
 * sleeps and getaddrinfo. They give the results and the errno that they would give on a thread.
 *
 * After a cancellation or a deadline they fail with ECANCELED. Once one has, this returns CCO_CANCELLED whatever `body`
 * returned. The coroutine keeps its thread, as in cco_pinned, and while it holds a pthread lock its calls really block.
 * CCO_MISUSE, without calling `body`, if this library was loaded by dlopen and so cannot replace those calls. */
cco_status cco_nonblocking(cco_body body, void *argument);

#ifdef __cplusplus
}
#endif
#endif
