/* NOT PUBLIC. What CoCore needs of the engine beyond cco.h. It is not installed, and changes without notice. */
#ifndef CCO_HOST_H
#define CCO_HOST_H

#include "cco.h"

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wnullability-extension"
#pragma clang assume_nonnull begin
#define CCO_NULLABLE _Nullable
#define CCO_NONNULL _Nonnull
#else
#define CCO_NULLABLE
#define CCO_NONNULL
#endif

typedef struct cco_scheduler cco_scheduler;
typedef struct cco_latch cco_latch;
typedef struct cco_group cco_group;
typedef struct cco_observer cco_observer;
typedef struct cco_descriptor cco_descriptor;

typedef void (*cco_action)(void *context);
/* Called exactly once. For a coroutine or generator, any status but CCO_OK says why its body must not run. */
typedef void (*cco_completion)(void *context, cco_status status);

/* Why the call that just failed on this thread did so, if there is more to say than its status. Clears it. */
const char *CCO_NULLABLE cco_take_reason(void);

typedef enum { CCO_COUNT_COROUTINES, CCO_COUNT_STACKS, CCO_COUNT_OBJECTS, CCO_COUNT_KINDS } cco_count;
/* Exact only while nothing else runs. */
long cco_census(cco_count kind);

/* ---- Swift's per-thread state; see fiber/swift_state.c ---- */

/* Call inside a Task. `bind(inside, context)` calls `inside` with a task-local value bound; `is_bound` reads it. */
void cco_swift_probe(void (*bind)(cco_action inside, void *context), bool (*is_bound)(void));
/* How many of the three words were found. */
int cco_swift_probed_words(void);

/* ---- Coroutines ---- */

typedef struct {
    const char *file; /* static */
    uint32_t line;
} cco_site;

typedef struct {
    cco_completion entry;
    void *context;
    void *CCO_NULLABLE handle; /* a retained Swift object, released when the coroutine ends */
    cco_site site;
    size_t stack_size;                 /* 0 for the default */
    cco_group *CCO_NULLABLE group;     /* its parent; the caller has joined it with cco_group_admit */
    cco_channel *CCO_NULLABLE mailbox; /* makes it an actor */
    bool detached;                     /* it has no parent */
} cco_launch_options;

typedef enum {
    CCO_START_LATER,
    CCO_START_AT_ONCE,    /* if the caller is on that scheduler */
    CCO_START_UNSIMULATED /* on the given scheduler even inside a simulation */
} cco_start;

/* It must be started. It holds a reference until it ends; with a handle there is another, for the caller. */
cco_coroutine *cco_coroutine_create(const cco_launch_options *options, const char *CCO_NULLABLE name);
void cco_coroutine_start(cco_coroutine *coroutine, cco_scheduler *CCO_NULLABLE scheduler, cco_start start);
cco_coroutine *CCO_NULLABLE cco_coroutine_current(void);
void cco_coroutine_retain(cco_coroutine *coroutine);
/* For the coroutine's own code, and for its entry when the body does not run. */
void *CCO_NULLABLE cco_coroutine_handle(cco_coroutine *coroutine);
void cco_coroutine_set_handle(cco_coroutine *coroutine, void *handle);
const char *CCO_NULLABLE cco_coroutine_name(cco_coroutine *coroutine);
cco_site cco_coroutine_site(cco_coroutine *coroutine);
bool cco_coroutine_is_finished(cco_coroutine *coroutine);
bool cco_coroutine_is_cancelled(cco_coroutine *coroutine);
cco_latch *cco_coroutine_ended(cco_coroutine *coroutine);
/* Every live coroutine, as text. Free the result. */
char *cco_dump(void);

/* What every suspending call does first: checks for cancellation, and now and then lets the others run. */
cco_status cco_checkpoint(void);

/* Room in the caller's frame for a deadline, a shield, a visit or a mask. It must not move until it is left. */
typedef struct {
    void *CCO_NULLABLE storage[18];
} cco_frame;

/* Between these two the thread behaves as if outside any coroutine. */
void cco_mask_enter(cco_frame *frame);
void cco_mask_leave(cco_frame *frame);
/* Calls `action` masked. When such calls nest deeply it runs after its caller's action returns, not inside it. */
void cco_call_outside(cco_action action, void *context);

cco_status cco_deadline_enter(cco_frame *frame, int64_t nanoseconds);
/* Turns how the body ended (CCO_OK, CCO_CANCELLED or another failure) into how the timeout does. */
cco_status cco_deadline_leave(cco_frame *frame, cco_status body);
void cco_shield_enter(cco_frame *frame);
void cco_shield_leave(cco_frame *frame);
/* Notes that cancellation ended a loop that had no way to throw. */
void cco_note_cut_short(void);

/* `limit` is 0 for none. The caller's code runs inside the group until cco_group_leave. */
cco_group *cco_group_enter(size_t limit);
/* Suspends for a place, which the coroutine then created in the group gives back. */
cco_status cco_group_admit(cco_group *group);
void cco_group_cancel(cco_group *group);
/* Waits for every member, even if cancelled. CCO_CANCELLED if the code around the group is.
 * In a generator that is unwinding on release it cannot wait, and leaves the cancelled members to end alone. */
cco_status cco_group_leave(cco_group *group);
void cco_group_release(cco_group *group);

/* ---- Schedulers ---- */

/* `submit` must see that cco_coroutine_resume is called. `object` is a retained Swift object that this takes over. */
cco_scheduler *cco_executor_create(void (*CCO_NULLABLE submit)(void *object, cco_coroutine *coroutine), void *object,
                                   const void *identity);
cco_scheduler *cco_executor_for_queue(void *dispatch_queue);
void cco_executor_release(cco_scheduler *scheduler);
void cco_coroutine_resume(cco_coroutine *coroutine);
void *CCO_NULLABLE cco_dispatch_main_queue(void);

cco_scheduler *cco_pool_create(size_t threads);
/* Its threads exit after its last coroutine. */
void cco_pool_release(cco_scheduler *scheduler);
cco_scheduler *cco_pool_shared(void);
/* The calling coroutine's, valid while it stays there. */
cco_scheduler *CCO_NULLABLE cco_scheduler_current(void);

/* Takes the calling coroutine to `scheduler`, and back to where it was. */
cco_status cco_visit_enter(cco_frame *frame, cco_scheduler *scheduler);
void cco_visit_leave(cco_frame *frame);

/* cco_run, with a launch site. */
cco_status cco_run_at(cco_site site, cco_body body, void *context);
/* After CCO_DEADLOCK, `*report` says who waited on what. Free it. */
cco_status cco_simulate(uint64_t seed, cco_site site, cco_body body, void *context,
                        char *CCO_NULLABLE *CCO_NONNULL report);
/* The virtual time in nanoseconds, or -1 outside a simulation. */
int64_t cco_simulated_time(void);
/* Stops this thread's virtual time until the result is let go. NULL outside a simulation. */
void *CCO_NULLABLE cco_simulation_hold(void);
void cco_simulation_let_go(void *hold);

/* Runs `work` on a bounded set of threads that may block. */
cco_status cco_blocking_submit(cco_action work, void *context);

/* ---- Sources ---- */

typedef struct {
    size_t size;
    size_t alignment;
    void *CCO_NULLABLE type;
    void (*CCO_NULLABLE move)(void *type, void *to, void *from); /* NULL: copying the bytes moves it */
    void (*CCO_NULLABLE destroy)(void *type, void *element);     /* NULL: there is nothing to release */
} cco_element;

/* A send that returns CCO_OK has moved the element out of the caller's slot. */
cco_channel *cco_channel_create_typed(const cco_element *element, size_t capacity, bool keeps_latest);
/* Static strings that say, in a dump, what its senders and receivers wait on. Set them before it is shared. */
void cco_channel_name_waits(cco_channel *channel, const char *send, const char *receive);
/* Closes it and destroys what it buffers. */
void cco_channel_cancel(cco_channel *channel);
bool cco_channel_is_closed(cco_channel *channel);
size_t cco_channel_count(cco_channel *channel, bool with_waiting_senders);

cco_latch *cco_latch_create(void);
/* Observers still waiting complete with CCO_ABANDONED. */
void cco_latch_free(cco_latch *latch);
cco_status cco_latch_wait(cco_latch *latch);
/* Lends the latch's lock to its owner. Neither the engine nor user code may be called while it is held. */
void cco_latch_lock(cco_latch *latch);
void cco_latch_unlock(cco_latch *latch);
/* With that lock held, so that it opens as its owner's state changes. Wake the result after the unlock. */
void *CCO_NULLABLE cco_latch_open_locked(cco_latch *latch);
void cco_latch_wake(void *CCO_NULLABLE claimed);

typedef enum {
    CCO_CASE_RECEIVE,
    CCO_CASE_SEND,
    CCO_CASE_DRAINED, /* the channel is closed and empty */
    CCO_CASE_LATCH,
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

/* A waiter that is no coroutine. `done` is called through cco_call_outside, possibly before start returns.
 * The case's source and slot must last until then. Cancelling may come before the start. */
cco_observer *cco_observer_create(void);
void cco_observer_start(cco_observer *observer, cco_case what, cco_completion done, void *context);
void cco_observer_cancel(cco_observer *observer);
void cco_observer_release(cco_observer *observer);

/* ---- Generators ---- */

/* `entry` is called only if a value is asked for. */
cco_generator *cco_generator_create(cco_completion entry, void *context, size_t stack_size, cco_site site);
/* Names it for cco_generator_yield; never reused. */
uint64_t cco_generator_serial(cco_generator *generator);
/* The address that the body yielded, valid until the next step; or a status, which is below CCO_FIRST_ADDRESS.
 * After CCO_CLOSED call cco_generator_reap. */
uintptr_t cco_generator_step(cco_generator *generator);
enum { CCO_FIRST_ADDRESS = 64 };
void cco_generator_reap(cco_generator *generator);
cco_status cco_generator_yield(uint64_t serial, const void *value);
/* The same two, entered by a jump; see sync/generator_x86_64.S. They come back by one, so a call would leave an entry
 * on the processor's return stack for each value, and a body that recurses would then mispredict every return. */
#if defined(__x86_64__) && !defined(__AVX512F__) && !defined(__APX_F__)
#define CCO_JUMP_TO(function, first, second)                                                                           \
    __extension__({                                                                                                    \
        uintptr_t result, rdi = (uintptr_t)(first), rsi = (uintptr_t)(second);                                         \
        __asm__ volatile("leaq -192(%%rsp), %%rsp; leaq 1f(%%rip), %%rcx; jmp " function "@PLT;"                       \
                         "1: leaq 128(%%rsp), %%rsp"                                                                   \
                         : "=a"(result), "+D"(rdi), "+S"(rsi)                                                          \
                         :                                                                                             \
                         : "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1",  \
                           "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",  \
                           "xmm13", "xmm14", "xmm15", "cc", "memory");                                                 \
        result;                                                                                                        \
    })
static inline uintptr_t cco_generator_jump_in(cco_generator *generator) {
    return CCO_JUMP_TO("cco_generator_step_lightly", generator, 0);
}
static inline cco_status cco_generator_jump_out(uint64_t serial, const void *value) {
    return (cco_status)CCO_JUMP_TO("cco_generator_yield_lightly", serial, value);
}
#else
static inline uintptr_t cco_generator_jump_in(cco_generator *generator) { return cco_generator_step(generator); }
static inline cco_status cco_generator_jump_out(uint64_t serial, const void *value) {
    return cco_generator_yield(serial, value);
}
#endif

/* The context of the generator whose body is calling. */
void *CCO_NULLABLE cco_generator_current(void);
/* Returns whether the caller may unwind it now: it is not running, and was last run by this thread or coroutine. */
bool cco_generator_cancel(cco_generator *generator);
/* Runs a cancelled body to its end, with no coroutine around it. */
void cco_generator_unwind(cco_generator *generator);
bool cco_generator_is_cancelled(cco_generator *generator);
/* At a yield, so that it has something to unwind. */
bool cco_generator_is_suspended(cco_generator *generator);
bool cco_generator_is_finished(cco_generator *generator);
void cco_generator_free(cco_generator *generator);

/* ---- Descriptors ---- */

typedef enum { CCO_READ, CCO_WRITE } cco_direction;

cco_status cco_wait_descriptor(int number, cco_direction direction);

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

#ifdef __clang__
#pragma clang assume_nonnull end
#pragma clang diagnostic pop
#endif
#endif
