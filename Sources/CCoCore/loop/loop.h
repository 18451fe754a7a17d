/* A loop is one thread's ready queue, timers and epoll. cco_run, the simulator, each pool worker and the background
 * thread drive one: collect, run what is ready, and sleep when nothing is. */
#pragma once

#include "base/base.h"
#include "base/events.h"
#include "fiber/fiber.h"
#include "loop/timers.h"

/* Hand-overs between two collections. Lower, and each switch pays for a look at the clock; higher, and timers,
 * descriptors and other threads wait longer. Guessed. */
enum { CCO_TURNS = 64 };

struct cco_loop {
    /* Its owner's. */
    cco_queue ready;
    /* The fiber that drives it, as long as a coroutine that waits may switch straight to the next. */
    cco_fiber *driver;
    _Atomic(cco_thread *) owner; /* see ownership.h */
    _Atomic int turns;           /* left in this round; a monitor may end the round early */
    _Atomic uint32_t rounds;
    _Atomic uint32_t calls; /* a rough count of calls and switches, from which a pool tells talk from computing */
    bool is_movable;        /* another thread may seize it */
    bool was_yielded;       /* a coroutine has asked that the others run */
    bool is_simulated;
    bool was_rung;        /* another thread ended its last sleep, so spinning may pay */
    uint8_t failed_spins; /* in a row */
    uint16_t spins_to_skip;
    cco_scheduler *scheduler;
    /* Called with the loop held and nothing ready. It may make ready a coroutine that has not started. May be NULL. */
    void (*supply)(cco_loop *loop);
    _Atomic unsigned descriptor_waits; /* any thread's, since a waiter may have moved by the time it wakes */
    _Atomic int64_t next_poll; /* atomic because a thread that has just lost the loop may finish its last poll */
    int64_t virtual_now;
    bool main_queue_has_work;

    uint64_t serial;
    _Atomic int epoll; /* -1 until it is needed; set under `lock` */
    int doorbell;      /* an eventfd in `epoll` */
    cco_timers timers;

    /* What other threads write. */
    _Alignas(CCO_CACHE_LINE) cco_spin lock;
    _Atomic bool has_news;    /* `lock`; posted to or poked since the last collection */
    _Atomic uint32_t asleep;  /* `lock`; how it sleeps, and its futex */
    _Atomic uint32_t ringing; /* threads that are waking it, which it must outlive */
    cco_spin seizure;         /* held by a thread that is seizing it */
    cco_queue inbox;          /* `lock` */
};

void cco_loop_init(cco_loop *loop);
void cco_loop_destroy(cco_loop *loop);

typedef struct cco_deferred cco_deferred;

/* How deeply cco_call_outside is nested, and the calls that it has put off. */
typedef struct {
    unsigned depth;
    cco_deferred *first;
    cco_deferred *last;
} cco_callbacks;

/* This layer's part of a thread's record. */
typedef struct {
    cco_fiber_state below;
    cco_callbacks callbacks;
    cco_loop *bed; /* where a pool's thread sleeps when it has no worker, and gets its pinned coroutines */
} cco_loop_state;

CCO_INLINE cco_loop_state *cco_loops_of(cco_thread *thread) { return (cco_loop_state *)thread; }

/* What a thread was doing before it entered a loop. */
typedef struct {
    cco_loop *loop;
    cco_callbacks callbacks;
} cco_outer_loop;

/* The calling thread owns and drives it between these two, unless another seizes it. */
cco_outer_loop cco_loop_enter(cco_loop *loop);
void cco_loop_leave(cco_outer_loop outer);

/* From any thread. A poke makes it go round once more. */
void cco_loop_post(cco_loop *loop, cco_waiter *waiter);
void cco_loop_poke(cco_loop *loop);
cco_status cco_loop_open_epoll(cco_loop *loop);

/* Begins a round: moves what other threads, timers and descriptors have made ready into `ready`. */
void cco_loop_collect(cco_loop *loop);
/* The first of those three alone. */
void cco_loop_take_inbox(cco_loop *loop);
void cco_loop_fire_timers(cco_loop *loop);
/* Looks at its descriptors without sleeping. */
void cco_loop_poll(cco_loop *loop);
/* Sets `main_queue_has_work` now, and whenever `descriptor` is written to. */
cco_status cco_loop_watch_main_queue(cco_loop *loop, int descriptor);
/* Spins for a moment, where that may pay. Returns whether there is news, or `finds_work`, which may be NULL, said so.
 */
bool cco_loop_spin(cco_loop *loop, bool (*finds_work)(cco_loop *loop));
/* Until there is news, a timer is due, a descriptor is ready or it is `until`. It may return early. */
void cco_loop_sleep(cco_loop *loop, int64_t until);

/* The one place that decides between real and virtual time. `loop` may be NULL. */
CCO_INLINE int64_t cco_loop_now(cco_loop *loop) { return loop && loop->is_simulated ? loop->virtual_now : cco_clock(); }

CCO_INLINE bool cco_is_simulating(cco_thread *thread) { return thread->loop && thread->loop->is_simulated; }

/* One thread, started on demand, keeps the timers and descriptors of code that has no loop of its own. */

/* NULL, with a reason, if its thread cannot start. */
cco_loop *cco_background_loop(void);
