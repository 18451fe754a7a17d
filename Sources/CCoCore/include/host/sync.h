/* What a coroutine can wait for. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

/* ---- Deadlines and groups ---- */

cco_status cco_deadline_enter(cco_frame *frame, int64_t nanoseconds);
/* Turns how the body ended (CCO_OK, CCO_CANCELLED or another failure) into how the timeout does. */
cco_status cco_deadline_leave(cco_frame *frame, cco_status body);
/* Says what the calling code was doing, for each deadline around it that has passed. The first text stays. */
void cco_deadline_explain(const char *text);

/* `limit` is 0 for none. The caller's code runs inside the group until cco_group_leave. */
cco_group *cco_group_enter(size_t limit);
/* Suspends for a place, which the coroutine then created in the group gives back. */
cco_status cco_group_admit(cco_group *group);
/* Waits for every member, even if cancelled. CCO_CANCELLED if the code around the group is.
 * In a generator that is released outside a coroutine it cannot wait, and leaves the cancelled members to end alone. */
cco_status cco_group_leave(cco_group *group);
/* Opens once it has been left and every member has ended. */
cco_latch *cco_group_emptied(cco_group *group);
/* Memory of whoever entered the group, from malloc, which is freed with it. */
void *CCO_NULLABLE *CCO_NONNULL cco_group_owner(cco_group *group);
void cco_group_release(cco_group *group);

/* ---- Sources ---- */

/* A send that returns CCO_OK has moved the element out of the caller's slot. */
cco_channel *cco_channel_create_typed(const cco_element *element, size_t capacity, bool keeps_latest);
/* Static strings that say, in a dump, what its senders and receivers wait on. Set them before it is shared. */
void cco_channel_name_waits(cco_channel *channel, const char *send, const char *receive);
/* Closes it and destroys what it buffers. */
void cco_channel_cancel(cco_channel *channel);
/* Closes it, unless it is closed, with a retained Swift object that says why. If this returns true it has taken that.
 */
bool cco_channel_fail(cco_channel *channel, void *error);
/* Once a call has found it closed: that object, or NULL. */
void *CCO_NULLABLE cco_channel_failure(cco_channel *channel);
cco_channel *cco_channel_retain(cco_channel *channel);
/* Releases the last reference through which anyone could receive, and so cancels it for whoever else has one. */
void cco_channel_abandon(cco_channel *channel);
/* Undoes the latest receives, whose elements it takes over, even if it is now full or closed. */
void cco_channel_give_back(cco_channel *channel, void *elements, size_t count);
bool cco_channel_is_closed(cco_channel *channel);
size_t cco_channel_count(cco_channel *channel, bool with_waiting_senders);

/* A send in two steps, for a broadcast, which must reach all of its channels or none. There is room for at least one in
 * a channel that is closed, and in one with no buffer while a receiver asks. The wait has no checkpoint. */
size_t cco_channel_room(cco_channel *channel);
cco_status cco_channel_wait_for_room(cco_channel *channel);

typedef struct {
    void *CCO_NULLABLE first;
    void *CCO_NULLABLE last;
} cco_wakes;

typedef enum { CCO_PUT_MOVED, CCO_PUT_SWAPPED, CCO_PUT_REFUSED } cco_put;

/* Sends even if the room has gone. The slot then holds nothing, the element that was displaced, or, if the channel is
 * closed, what it held. It runs no user code, and so leaves its wakes for cco_wakes_run. */
cco_put cco_channel_put(cco_channel *channel, void *element, cco_wakes *wakes);
void cco_wakes_run(cco_wakes wakes);

typedef struct cco_wait_queue cco_wait_queue;

typedef struct {
    intptr_t value; /* the wait begins only if the queue has this one */
    bool was_woken; /* start it at false */
} cco_expectation;

/* `what` is a static string for dumps. */
cco_wait_queue *cco_wait_queue_create(intptr_t value, const char *what);
void cco_wait_queue_free(cco_wait_queue *queue);
/* Returns the value that it found. */
intptr_t cco_wait_queue_replace(cco_wait_queue *queue, intptr_t expected, intptr_t desired);
/* Returns the sum. */
intptr_t cco_wait_queue_add(cco_wait_queue *queue, intptr_t amount);
/* With no checkpoint. */
cco_status cco_wait_queue_wait(cco_wait_queue *queue, cco_expectation *expectation);
/* Returns how many it woke. */
size_t cco_wait_queue_wake(cco_wait_queue *queue, size_t most);
/* Wakes one, and sets the value in the same step. */
bool cco_wait_queue_hand_over(cco_wait_queue *queue, intptr_t if_woken, intptr_t otherwise);
/* Suspends until it has replaced the value or is woken, and makes the calling code the owner. It refuses a wait that
 * the owner is certain never to end. Before the calling function returns it must release it, which hands it over. */
cco_status cco_wait_queue_acquire(cco_wait_queue *queue, intptr_t expected, intptr_t desired);
void cco_wait_queue_release(cco_wait_queue *queue, intptr_t if_woken, intptr_t otherwise);

/* Names code that holds a lock, until the function that took the lock returns. It is never 0. */
typedef uintptr_t cco_owner;
enum { CCO_OWNER_FLAGS = 3 };
/* Around a read lock. A coroutine's own code is counted where it runs, so that a caller which is inside no reader can
 * tell that without asking each reader of the lock. `own` is the caller's own claim, which is left out, or 0. */
cco_owner cco_reader_begin(void);
void cco_reader_end(cco_owner reader);
static inline bool cco_reader_is_counted(cco_owner reader) { return !(reader & CCO_OWNER_FLAGS); }
bool cco_is_inside_counted_reader(cco_owner own);
/* Whether that code cannot unlock before the caller has gone on. The caller keeps it from unlocking meanwhile. */
bool cco_owner_waits_for_caller(cco_owner owner);
/* CCO_DEADLOCK, with that as the reason. */
cco_status cco_refuse_own_lock(void);

typedef enum {
    CCO_CASE_RECEIVE,
    CCO_CASE_SEND,
    CCO_CASE_OFFERED, /* a receive would not wait, or a sender has just come; the slot is the channel too */
    CCO_CASE_DRAINED, /* the channel is closed and empty */
    CCO_CASE_LATCH,
    CCO_CASE_WAKE,     /* the source is a wait queue, and the slot a cco_expectation */
    CCO_CASE_READABLE, /* the source is from cco_descriptor_source */
    CCO_CASE_WRITABLE,
    CCO_CASE_AFTER,
    CCO_CASE_OTHERWISE
} cco_case_kind;

typedef struct {
    cco_case_kind kind;
    void *CCO_NULLABLE source;
    void *CCO_NULLABLE slot;
    int64_t nanoseconds;
} cco_case;

/* Does exactly one case and returns its status; or does none, and sets `*chosen` to `count`. */
cco_status cco_select(const cco_case *cases, size_t count, size_t *chosen);
/* The same with no checkpoint, for a caller that has just found none of the cases ready. */
cco_status cco_select_waiting(const cco_case *cases, size_t count, size_t *chosen);

/* A waiter that is no coroutine. `done` is called through cco_call_outside, possibly before start returns.
 * The case's source and slot must last until then. Cancelling may come before the start. */
cco_observer *cco_observer_create(void);
void cco_observer_start(cco_observer *observer, cco_case what, cco_completion done, void *context);
void cco_observer_cancel(cco_observer *observer);
void cco_observer_release(cco_observer *observer);

/* ---- Mailboxes ---- */

/* An envelope starts with a word, its address, that says where its answer goes: one of these, an asker's ticket, or a
 * promise's pointer plus one. */
enum { CCO_ADDRESS_SPENT = 0, CCO_ADDRESS_NOBODY = 2, CCO_ADDRESS_DELIVERED = 4 };

/* Fails a promise that was given to cco_mailbox_send, and gives up the mailbox's reference to it. */
typedef void (*cco_rejection)(void *promise, cco_status why);

/* It has one reference. Launch a coroutine with its channel, and call cco_mailbox_set_actor before anyone can ask. */
cco_mailbox *cco_mailbox_create(const cco_element *envelope, const cco_element *answer, size_t capacity,
                                cco_rejection reject);
void cco_mailbox_set_actor(cco_mailbox *mailbox, cco_coroutine *actor);
/* The actor receives from it, and an envelope addressed to nobody is sent to it. */
cco_channel *cco_mailbox_channel(cco_mailbox *mailbox);
/* Closes it, and fails the messages that are left with CCO_CLOSED. The actor calls it last. */
void cco_mailbox_shut_down(cco_mailbox *mailbox);
cco_mailbox *cco_mailbox_retain(cco_mailbox *mailbox);
void cco_mailbox_release(cco_mailbox *mailbox);

/* Both fill in the address and use the envelope up, even if they fail. Sending never waits. */
void cco_mailbox_send(cco_mailbox *mailbox, void *envelope, void *promise);
cco_status cco_mailbox_ask(cco_mailbox *mailbox, void *envelope, void *answer, cco_frame *frame);
/* Takes what that returned, and returns CCO_OK if `answer` is filled. It is a call of its own so that the wait can be a
 * tail call; see cco_wait_conclude. */
cco_status cco_mailbox_end_ask(cco_frame *frame, cco_status status);

/* The right to answer one message. Any thread may use it, and the first answer wins. */
typedef struct {
    cco_mailbox *mailbox;
    uintptr_t address; /* atomic, by builtins, since Swift cannot import _Atomic */
} cco_reply;

cco_reply *cco_reply_create(cco_mailbox *mailbox);
/* A message that is still owed an answer fails with CCO_ABANDONED. */
void cco_reply_free(cco_reply *reply);
static inline uintptr_t cco_reply_address(cco_reply *reply) {
    return __atomic_load_n(&reply->address, __ATOMIC_RELAXED);
}
static inline bool cco_reply_is_owed(cco_reply *reply) { return cco_reply_address(reply) > CCO_ADDRESS_NOBODY; }
/* Makes it the reply to a message that has just been received. Nobody else may have it, and it must owe nothing. */
static inline void cco_reply_hold(cco_reply *reply, uintptr_t address) {
    __atomic_store_n(&reply->address, address, __ATOMIC_RELAXED);
}
/* Returns CCO_ADDRESS_DELIVERED if the answer was moved to an asker. Otherwise the caller still has the answer, and
 * gets the address: a promise, which it must settle and release, nobody, or spent. */
uintptr_t cco_reply_answer(cco_reply *reply, void *answer);
/* The same for an error of one word, which is moved to the asker's `answer` as its ask returns CCO_FAILED. */
uintptr_t cco_reply_fail(cco_reply *reply, void *error);
void cco_reply_refuse(cco_reply *reply, cco_status why);
/* The actor goes on to its next message, so its being stuck no longer proves that this one's asker is. */
void cco_reply_set_aside(cco_reply *reply);

/* ---- Generators ---- */

/* `entry` is called only if a value is asked for. */
cco_generator *cco_generator_create(cco_completion entry, void *context, size_t stack_size, cco_site site);
/* Names it for cco_generator_yield; never reused. */
uint64_t cco_generator_serial(cco_generator *generator);
/* The address that the body yielded, valid until the next step; or a status, which is below CCO_FIRST_ADDRESS.
 * After CCO_CLOSED call cco_generator_reap. CCO_ABANDONED is the end too, but a canceller is seeing to the rest. */
uintptr_t cco_generator_step(cco_generator *generator);
enum { CCO_FIRST_ADDRESS = 64 };
void cco_generator_reap(cco_generator *generator);
cco_status cco_generator_yield(uint64_t serial, const void *value);
/* The same two, entered by a jump. A switch comes back by one, so a call would leave an entry on the processor's return
 * stack for each value, and a body that recurses would then mispredict every return. This steps over the caller's red
 * zone, aligns the stack and pushes a return address, as a call would. */
#if defined(__x86_64__) && !defined(__AVX512F__) && !defined(__APX_F__)
#define CCO_JUMP_TO(function, first, second)                                                                           \
    __extension__({                                                                                                    \
        uintptr_t result, rdi = (uintptr_t)(first), rsi = (uintptr_t)(second);                                         \
        __asm__ volatile("movq %%rsp, %%rbx; leaq -128(%%rsp), %%rsp; andq $-16, %%rsp;"                               \
                         "leaq 1f(%%rip), %%rax; pushq %%rax; jmp " #function "@PLT; 1: movq %%rbx, %%rsp"             \
                         : "=a"(result), "+D"(rdi), "+S"(rsi)                                                          \
                         :                                                                                             \
                         : "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4",      \
                           "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",        \
                           "xmm15", "cc", "memory");                                                                   \
        result;                                                                                                        \
    })
static inline uintptr_t cco_generator_jump_in(cco_generator *generator) {
    return CCO_JUMP_TO(cco_generator_step, generator, 0);
}
static inline cco_status cco_generator_jump_out(uint64_t serial, const void *value) {
    return (cco_status)CCO_JUMP_TO(cco_generator_yield, serial, value);
}
#else
static inline uintptr_t cco_generator_jump_in(cco_generator *generator) { return cco_generator_step(generator); }
static inline cco_status cco_generator_jump_out(uint64_t serial, const void *value) {
    return cco_generator_yield(serial, value);
}
#endif

/* The context of the generator whose body is calling. */
void *CCO_NULLABLE cco_generator_current(void);
void cco_generator_cancel(cco_generator *generator);
/* Cancels a body that is at a yield and runs it to its end, as a step of the caller's. No other may be under way. */
void cco_generator_unwind(cco_generator *generator);
/* From anywhere. It unwinds only if this thread or coroutine took the last step, and otherwise the next step does. */
void cco_generator_cancel_and_unwind(cco_generator *generator);
bool cco_generator_is_cancelled(cco_generator *generator);
/* Whether it was cancelled only by a consumer's cancellation or deadline, and not by one of the calls above. */
bool cco_generator_was_interrupted(cco_generator *generator);
/* At a yield, so that it has something to unwind. */
bool cco_generator_is_suspended(cco_generator *generator);
bool cco_generator_is_finished(cco_generator *generator);
void cco_generator_free(cco_generator *generator);

/* ---- Generators with no stack, whose step, or pull, is a plain call that the consumer makes ---- */

typedef struct cco_pull cco_pull;

cco_pull *cco_pull_create(void);
void cco_pull_free(cco_pull *pull);
/* What each step does first, even one that pulls nothing. It never suspends. CCO_CLOSED once it is cancelled. */
cco_status cco_pull_check(cco_pull *pull);
/* Between these two, cco_pull_cancel cancels the caller's code. Entering is refused with CCO_CLOSED once the generator
 * is cancelled, and with CCO_MISUSE during another step. Leaving returns whether it was cancelled meanwhile. */
cco_status cco_pull_enter(cco_pull *pull);
bool cco_pull_leave(cco_pull *pull);
/* Returns whether no step is running. If one is, its cco_pull_leave returns true. */
bool cco_pull_cancel(cco_pull *pull);
bool cco_pull_is_cancelled(cco_pull *pull);

/* ---- Descriptors ---- */

cco_status cco_wait_descriptor(int number, cco_direction direction);
/* For a case of a select. Any number will do, and one that is not open makes that case fail. */
void *cco_descriptor_source(int number);

/* A non-blocking descriptor that the engine owns, watches by edges, and closes. */
typedef struct {
    cco_descriptor *record;
    uint32_t generation;
} cco_owned;

cco_owned cco_owned_adopt(int number);
/* Keeps the number open until cco_owned_end. */
cco_status cco_owned_use(cco_owned owned);
/* The same for one attempt at I/O, after waiting for an edge if the last attempt drained that direction.
 * `*edge` carries the state between the attempts of one call: start it at 0. */
cco_status cco_owned_attempt(cco_owned owned, cco_direction direction, uint64_t *edge);
void cco_owned_end(cco_owned owned);
/* The attempt made at `edge` left nothing more to read or no more room. */
void cco_owned_mark_drained(cco_owned owned, cco_direction direction, uint64_t edge);
void cco_owned_close(cco_owned owned);

CCO_HOST_END
