/* A loop is one thread's ready queue, timers and epoll. cco_run, the simulator, each pool worker and the background
 * thread drive one: collect, run what is ready, and sleep when nothing is. */
#pragma once

#include "event/timers.h"

/* Hand-overs between two collections. Lower, and each switch pays for a look at the clock; higher, and timers,
 * descriptors and other threads wait longer. Guessed. */
enum { CCO_TURNS = 64 };

struct cco_loop {
    /* Its own thread's. */
    cco_queue ready;
    int turns;        /* left before the next collection */
    bool was_yielded; /* a coroutine has asked that the others run */
    bool is_simulated;
    bool expects_posts; /* its last sleep was ended soon by another thread, so spinning may pay */
    cco_fiber *fiber;   /* that drives it */
    cco_scheduler *scheduler;
    unsigned descriptor_waits;
    int64_t next_poll;
    int64_t virtual_now;
    bool guest_has_work;
    cco_loop *outer;
    cco_callbacks outer_callbacks;

    uint64_t serial;
    _Atomic int epoll; /* -1 until it is needed; set under `lock` */
    int doorbell;      /* an eventfd in `epoll` */
    cco_timers timers;

    /* What other threads write. */
    _Alignas(CCO_CACHE_LINE) cco_spin lock;
    _Atomic bool has_news;    /* `lock`; posted to or poked since the last collection */
    _Atomic uint32_t asleep;  /* `lock`; how it sleeps, and its futex */
    _Atomic uint32_t ringing; /* threads that are waking it, which it must outlive */
    cco_queue inbox;          /* `lock` */
};

void cco_loop_init(cco_loop *loop);
void cco_loop_destroy(cco_loop *loop);
/* The calling fiber drives it between these two. */
void cco_loop_enter(cco_loop *loop);
void cco_loop_leave(cco_loop *loop);

/* From any thread. A poke makes it go round once more. */
void cco_loop_post(cco_loop *loop, cco_waiter *waiter);
void cco_loop_poke(cco_loop *loop);
cco_status cco_loop_open_epoll(cco_loop *loop);

/* Moves what other threads, timers and descriptors have made ready into `ready`. */
void cco_loop_collect(cco_loop *loop);
void cco_loop_fire_timers(cco_loop *loop);
/* Looks at its descriptors without sleeping. */
void cco_loop_poll(cco_loop *loop);
/* Sets `guest_has_work` now, and whenever `descriptor` is written to. */
cco_status cco_loop_host_guest(cco_loop *loop, int descriptor);
/* Spins for a moment, where that may pay, and returns whether there is news. */
bool cco_loop_spin(cco_loop *loop);
/* Until there is news, a timer is due, a descriptor is ready or it is `until`. It may return early. */
void cco_loop_sleep(cco_loop *loop, int64_t until);

CCO_INLINE void cco_loop_requeue(cco_loop *loop, cco_waiter *yielded) {
    cco_queue_push(&loop->ready, yielded);
    loop->turns = 0;
    loop->was_yielded = true;
}

/* `loop` may be NULL. */
CCO_INLINE int64_t cco_loop_now(cco_loop *loop) { return loop && loop->is_simulated ? loop->virtual_now : cco_clock(); }
