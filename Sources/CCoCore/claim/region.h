/* Cancellation. Coroutines, generators, deadlines, shields and groups are regions in one tree. Cancelling a region
 * marks it and all below it, short of any shield, so asking "am I cancelled?" is one load.
 *
 * A region's lock guards its list of children. `parent` changes only under the region's lock and its parent's.
 * Locks are taken downwards; going up, a thread tries the parent's and lets go of its own if that fails. */
#pragma once

#include "base/spin.h"
#include "claim/waiter.h"

typedef enum {
    CCO_REGION_PLAIN,
    CCO_REGION_COROUTINE,
    CCO_REGION_GENERATOR,
    CCO_REGION_DEADLINE,
    CCO_REGION_SHIELD,
    CCO_REGION_PULL,     /* one step of a generator that has no stack */
    CCO_REGION_CATCHER,  /* keeps a pending error for code outside any coroutine; see task/scope.c */
    CCO_REGION_ORPHANAGE /* holds the children of a region that has ended; see cco_region_dissolve */
} cco_region_kind;

struct cco_region {
    _Atomic bool cancelled;
    uint8_t kind;
    bool is_timed;   /* there was a deadline around it when it began */
    bool is_in_step; /* its code is part of a generator's step */
    bool is_rooted;  /* a generator's or a catcher's: it hangs under the root, so that its descendants can be found */
    union {
        bool is_ending;   /* an orphanage's, under `lock`: some thread has taken on dissolving it */
        bool is_shielded; /* a coroutine's: only its own handle cancels it */
    };
    /* Why a loop that could not throw has ended early. Only the code in the region uses these; see task/scope.c. */
    bool cut_short;
    void *pending_error;
    cco_spin lock;
    _Atomic uint32_t read_locks; /* how many its code holds; see cco_reader_begin */
    cco_region *parent;
    TAILQ_ENTRY(cco_region) sibling;
    TAILQ_HEAD(, cco_region) children;
    cco_waiter *waiter; /* `lock`; who may be waiting in it */
};

/* The parent of all that has no other. It is never cancelled. */
extern cco_region cco_root_region;

CCO_INLINE void cco_region_init(cco_region *region, cco_region_kind kind, cco_waiter *waiter) {
    atomic_init(&region->cancelled, false);
    atomic_init(&region->lock, false);
    region->kind = kind;
    region->is_timed = region->is_in_step = region->is_rooted = region->is_ending = region->cut_short = false;
    region->pending_error = NULL;
    atomic_init(&region->read_locks, 0);
    region->parent = NULL;
    TAILQ_INIT(&region->children);
    region->waiter = waiter;
}

CCO_INLINE bool cco_region_is_cancelled(cco_region *region) { return CCO_LOAD(region->cancelled, seq_cst); }

/* Whether a call that is made in it has nothing to throw. Only for the code in the region. */
CCO_INLINE bool cco_region_is_clear(cco_region *region) {
    return !(CCO_LOAD(region->cancelled, relaxed) | (uintptr_t)region->pending_error);
}

/* Whether the cancellation of its parent stops short of it. */
CCO_INLINE bool cco_region_is_shield(cco_region *region) {
    return region->kind == CCO_REGION_SHIELD || (region->kind == CCO_REGION_COROUTINE && region->is_shielded);
}

/* Takes it out of the tree together with its children. */
void cco_region_detach(cco_region *region);
void cco_region_dissolve_slowly(cco_region *region);

/* Visits `top` and, wherever `visit` returns true, the regions below. Each is locked during its visit. */
void cco_region_walk(cco_region *top, bool (*visit)(cco_region *region, void *context), void *context);

/* Cancels, and leaves it to the caller to wake `claimed`. */
void cco_region_mark(cco_region *region, bool through_shields, cco_queue *claimed);
void cco_region_cancel(cco_region *region);

/* Under a cancelled parent it is cancelled, unless it is a shield. */
CCO_INLINE void cco_region_attach(cco_region *region, cco_region *parent) {
    cco_spin_lock(&parent->lock);
    region->parent = parent;
    TAILQ_INSERT_TAIL(&parent->children, region, sibling);
    bool inherits = cco_region_is_cancelled(parent);
    cco_spin_unlock(&parent->lock);
    if (CCO_UNLIKELY(inherits) && !cco_region_is_shield(region)) cco_region_cancel(region);
}

/* Takes it out of the tree. Its children stay below its parent as they are, cancelled or not. */
CCO_INLINE void cco_region_dissolve(cco_region *region) {
    cco_spin_lock(&region->lock);
    cco_region *parent = region->parent;
    bool is_simple =
        parent && parent->kind != CCO_REGION_ORPHANAGE && TAILQ_EMPTY(&region->children) && cco_spin_try(&parent->lock);
    if (CCO_LIKELY(is_simple)) {
        TAILQ_REMOVE(&parent->children, region, sibling);
        region->parent = NULL;
        cco_spin_unlock(&parent->lock);
    }
    cco_spin_unlock(&region->lock);
    if (CCO_UNLIKELY(!is_simple)) cco_region_dissolve_slowly(region);
}
