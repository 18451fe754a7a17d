#include "loop/ownership.h"

#if CCO_TSAN
#include <sanitizer/tsan_interface.h>
#endif

/* The owner's own C code reads this word plainly, and only the switch's assembly writes it, as a release. */
__attribute__((no_sanitize("thread"))) CCO_NOINLINE static cco_fiber *running_fiber(cco_thread *thread) {
    cco_fiber *fiber = __atomic_load_n(&thread->fiber, __ATOMIC_ACQUIRE);
#if CCO_TSAN
    __tsan_acquire(&thread->fiber);
#endif
    return fiber;
}

/* The hold is still announced, so a later seizer gives up. Only the outcome of the present seizure is unknown. */
CCO_ASIDE bool cco_loop_hold_slowly(cco_loop *loop, cco_thread *thread) {
    cco_spin_lock(&loop->seizure);
    bool is_owner = CCO_LOAD(loop->owner, relaxed) == thread;
    cco_spin_unlock(&loop->seizure);
    if (!is_owner) cco_loop_let_go(thread);
    return is_owner;
}

cco_thread *cco_loop_seize(cco_loop *loop) {
    assert(loop->is_movable);
    if (!cco_spin_try(&loop->seizure)) return NULL;
    cco_thread *owner = CCO_LOAD(loop->owner, relaxed);
    if (owner) {
        CCO_STORE(loop->owner, NULL, relaxed);
        cco_heavy_fence();
        /* No new hold can succeed now, so a holder that is not the running fiber has switched away for good. */
        cco_fiber *holder = CCO_LOAD(owner->loop_holder, acquire);
        if (holder != running_fiber(owner)) return owner;
    }
    cco_loop_end_seizure(loop, owner);
    return NULL;
}

void cco_loop_end_seizure(cco_loop *loop, cco_thread *owner) {
    CCO_STORE(loop->owner, owner, release);
    cco_spin_unlock(&loop->seizure);
}

void cco_loop_take_ownership(cco_loop *loop, cco_thread *thread) {
    cco_spin_lock(&loop->seizure);
    CCO_STORE(thread->loop_holder, thread->fiber, release);
    cco_loop_end_seizure(loop, thread);
}
