/* CoKit for C: stackful coroutines, pools, groups, promises, channels, select, generators, actors and tuples.
 *
 * A call marked "Suspends" checks for cancellation first and then returns CCO_CANCELLED. If it fails, it did nothing.
 * Outside a coroutine it succeeds when it need not wait, and otherwise returns CCO_OUTSIDE_COROUTINE.
 * Every other call works from any thread unless it says otherwise. Pointers may be NULL only where that is stated. */
#ifndef CCO_H
#define CCO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cco_status {
    CCO_OK,
    CCO_CANCELLED,
    CCO_TIMED_OUT,
    CCO_CLOSED,     /* a channel, mailbox or generator has no more to give or take */
    CCO_WOULD_WAIT, /* a cco_channel_try_ call found no room or no element */
    CCO_ABANDONED,  /* a message was dropped unanswered */
    CCO_OUTSIDE_COROUTINE,
    CCO_TYPE_MISMATCH,
    CCO_DEADLOCK,
    CCO_OUT_OF_RESOURCES,
    CCO_MISUSE,
    CCO_FAILED /* for the program's own failures; the library never produces it */
} cco_status;

/* A static string. */
const char *cco_status_name(cco_status status);

#define CCO_MILLISECOND INT64_C(1000000)
#define CCO_SECOND INT64_C(1000000000)

/* ---- Coroutines ---- */

typedef struct cco_coroutine cco_coroutine;

/* A launched body's failure, other than its own cancellation, is printed on stderr. */
typedef cco_status (*cco_body)(void *argument);

/* Runs `body` as a coroutine on this thread, waits for its descendants and returns its status. A failure cancels the
 * descendants. Actors among them are closed last, and drain. Inside a coroutine it suspends rather than blocks. */
cco_status cco_run(cco_body body, void *argument);

/* Launches a child of the calling coroutine on its scheduler; outside one, on a shared pool of threads.
 * `name` may be NULL. Release the result. A coroutine cancelled before it starts never runs its body. */
cco_coroutine *cco_launch(const char *name, cco_body body, void *argument);
/* Cancels it and its descendants, for good. */
void cco_cancel(cco_coroutine *coroutine);
/* Suspends until it has ended. CCO_MISUSE if it is the caller, CCO_DEADLOCK if that would close a cycle of waits. */
cco_status cco_join(cco_coroutine *coroutine);
/* Gives up the handle; the coroutine runs on. */
void cco_release(cco_coroutine *coroutine);

/* Whether the calling coroutine or generator is cancelled, or past a deadline. */
bool cco_is_cancelled(void);
/* Suspends so that the others can run. */
cco_status cco_pause(void);
/* Suspends for at least this long. */
cco_status cco_delay(int64_t nanoseconds);
/* Calls `body`, and cancels it and its children at the deadline. Its CCO_CANCELLED then becomes CCO_TIMED_OUT. */
cco_status cco_timeout(int64_t nanoseconds, cco_body body, void *argument);

/* Suspend until the descriptor can be read or written, has failed, or has been hung up on. Make it non-blocking.
 * Closing it wakes nobody, so cancel its waiters first. CCO_MISUSE if it is not open. */
cco_status cco_wait_readable(int descriptor);
cco_status cco_wait_writable(int descriptor);

/* ---- Pools: `threads` is 0 for one on each CPU ---- */

typedef struct cco_scheduler cco_scheduler;

/* A coroutine on it stays on the thread where it started. */
cco_scheduler *cco_pool_create(size_t threads);
/* A coroutine on it may resume on any of its threads, and one that computes or blocks holds up no other. A compiler may
 * keep the address of errno or of a thread-local across a wait, so use those in cco_pinned or in a function that
 * neither waits nor is inlined. */
cco_scheduler *cco_pool_create_balanced(size_t threads);
/* Its threads exit after its last coroutine. */
void cco_pool_release(cco_scheduler *scheduler);

/* cco_run, with the body and its children on the pool. */
cco_status cco_run_on(cco_scheduler *pool, cco_body body, void *argument);
/* cco_launch, on the pool. */
cco_coroutine *cco_launch_on(cco_scheduler *pool, const char *name, cco_body body, void *argument);
/* Calls `body`, in which the calling coroutine returns to its thread after every wait. It nests. */
cco_status cco_pinned(cco_body body, void *argument);

/* ---- Groups ---- */

typedef struct cco_group cco_group;

/* Calls `body`, and suspends until every member has ended, even if the caller is cancelled. The first failure, of the
 * body or of a member, cancels the rest and is returned. Members run on `pool`, or with NULL beside their launcher, at
 * most `limit` at once, or with 0 any number. The group is valid until this returns. */
cco_status cco_with_group(cco_scheduler *pool, size_t limit, cco_status (*body)(cco_group *group, void *argument),
                          void *argument);
/* Suspends while the group is at its limit, and launches a member. `name` and `release` may be NULL. `release` gets the
 * argument exactly once: after the body, or in its place if this fails or the member is cancelled before it starts. */
cco_status cco_group_launch(cco_group *group, const char *name, cco_body body, void *argument,
                            void (*release)(void *argument));
/* Cancels the group's body and its members. That is no failure of the group's. */
void cco_group_cancel(cco_group *group);

/* ---- Promises ---- */

typedef struct cco_promise cco_promise;

/* A pending promise with one reference. Whoever may still settle or await it holds one. */
cco_promise *cco_promise_create(void);
cco_promise *cco_promise_retain(cco_promise *promise);
void cco_promise_release(cco_promise *promise);
/* The first of these to be called wins and returns true. The promise does not own `value`, which may be NULL. */
bool cco_promise_fulfill(cco_promise *promise, void *value);
bool cco_promise_reject(cco_promise *promise, cco_status failure);
/* Suspends until it is settled, and returns its failure or stores its value. `value` may be NULL.
 * Cancelling the caller leaves the promise alone. */
cco_status cco_await(cco_promise *promise, void **value);

/* ---- Channels ---- */

typedef struct cco_channel cco_channel;

#define CCO_UNBOUNDED SIZE_MAX

/* Elements are copied bytewise. With a capacity of 0 a sender waits for a receiver. */
cco_channel *cco_channel_create(size_t element_size, size_t capacity);
/* No call on it may be in progress. */
void cco_channel_release(cco_channel *channel);
/* Suspends until there is room. CCO_CLOSED once closed. */
cco_status cco_channel_send(cco_channel *channel, void *element);
/* Suspends until there is an element. CCO_CLOSED once closed and drained. */
cco_status cco_channel_receive(cco_channel *channel, void *element);
/* The same two, but they return CCO_WOULD_WAIT instead of suspending. */
cco_status cco_channel_try_send(cco_channel *channel, void *element);
cco_status cco_channel_try_receive(cco_channel *channel, void *element);
/* Wakes every waiter; buffered elements can still be received. False if it was closed already. */
bool cco_channel_close(cco_channel *channel);

/* ---- Select ---- */

/* One of the things that cco_choose may do. It does nothing until it is chosen, and can be used again. */
typedef struct {
    int64_t opaque[4];
} cco_choice;

/* As cco_channel_receive and cco_channel_send, so a closed channel is ready and gives CCO_CLOSED. */
cco_choice cco_on_receive(cco_channel *channel, void *element);
cco_choice cco_on_send(cco_channel *channel, void *element);
/* Ready once the promise is settled, however that was; cco_await then says how without waiting. */
cco_choice cco_on_settled(cco_promise *promise);
/* Ready once the coroutine has ended. */
cco_choice cco_on_end(cco_coroutine *coroutine);
/* Ready once this long has passed since cco_choose began. With 0 it is chosen if no other is ready. */
cco_choice cco_after(int64_t nanoseconds);
/* Suspends until a choice is ready, does exactly one, picked fairly, stores its index and returns its status.
 * If it fails and has done none, it stores `count`. */
cco_status cco_choose(const cco_choice *choices, size_t count, size_t *chosen);

/* ---- Generators: each is for one consumer at a time ---- */

typedef struct cco_generator cco_generator;

/* `body` runs on the consumer's thread, and only when a value is asked for. It may suspend if its consumer can. */
cco_generator *cco_sequence(cco_body body, void *argument);
/* Hands `value`, which may be NULL, to the consumer from any depth of the body. On CCO_CANCELLED, return. */
cco_status cco_yield(void *value);
/* Suspends while the body does. At the end it returns the body's failure once, if any, and then CCO_CLOSED;
 * or CCO_CANCELLED each time, if a consumer's cancellation or deadline kept the body from reaching its end. */
cco_status cco_next(cco_generator *generator, void **value);
/* Makes the body's cco_yield return CCO_CANCELLED, lets it end and frees the generator. */
void cco_generator_release(cco_generator *generator);

/* ---- Actors ---- */

typedef struct cco_mailbox cco_mailbox;

/* Called for one message at a time, in order, even when it suspends. Its status and `*reply` settle the promise. */
typedef cco_status (*cco_handler)(void *state, void *message, void **reply);

/* Launches an actor as cco_launch does a coroutine, and returns its unbounded mailbox. */
cco_mailbox *cco_actor(const char *name, cco_handler handler, void *state);
/* Never waits. Release the promise, which fails with CCO_CLOSED if the actor ends before it takes the message. */
cco_promise *cco_actor_send(cco_mailbox *mailbox, void *message);
/* Suspends for the reply. `reply` may be NULL. The message may still be handled after CCO_CANCELLED. */
cco_status cco_actor_ask(cco_mailbox *mailbox, void *message, void **reply);
/* The actor's coroutine, to cancel or join. It is valid until the mailbox is released. */
cco_coroutine *cco_actor_coroutine(cco_mailbox *mailbox);
/* The actor handles what is already in its mailbox and ends. Releasing closes too. */
void cco_actor_close(cco_mailbox *mailbox);
void cco_actor_release(cco_mailbox *mailbox);

/* ---- Tuples ---- */

typedef struct cco_values cco_values;

/* One value for each letter of `format`: i int, l int64_t, d double, s string (copied; may be NULL), p pointer.
 * NULL if the format has another letter. Free the result with cco_tuple_free. */
cco_values *cco_tuple(const char *format, ...);
/* Stores the values through one pointer for each letter; a NULL pointer skips one. Extra values are ignored and
 * missing ones are zero. On CCO_TYPE_MISMATCH nothing is stored. Strings live as long as the tuple. */
cco_status cco_unpack(const cco_values *tuple, const char *format, ...);
void cco_tuple_free(cco_values *tuple);

#ifdef __cplusplus
}
#endif
#endif
