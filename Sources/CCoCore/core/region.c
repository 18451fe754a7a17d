#include "core/region.h"
#include "core/coroutine.h"
#include "sync/generator.h"

cco_region cco_root_region = {.children = TAILQ_HEAD_INITIALIZER(cco_root_region.children)};

typedef struct {
    bool through_shields;
    cco_queue *claimed;
} marking;

/* Locks the region and its parent, which cannot go away meanwhile: it would need this lock to pass the region on. */
static cco_region *lock_with_parent(cco_region *region) {
    for (unsigned attempt = 0;; attempt++) {
        cco_spin_lock(&region->lock);
        cco_region *parent = region->parent;
        if (CCO_LIKELY(!parent || cco_spin_try(&parent->lock))) return parent;
        cco_spin_unlock(&region->lock);
        cco_back_off(attempt);
    }
}

static void unlink_and_unlock(cco_region *region, cco_region *parent) {
    if (parent) {
        TAILQ_REMOVE(&parent->children, region, sibling);
        region->parent = NULL;
        cco_spin_unlock(&parent->lock);
    }
    cco_spin_unlock(&region->lock);
}

static bool mark_one(cco_region *region, void *context) {
    marking *how = context;
    if (region->kind == CCO_REGION_SHIELD && !how->through_shields) return false;
    CCO_STORE(region->cancelled, true, seq_cst); /* see cco_waiter_arm */
    if (region->waiter && cco_waiter_interrupt(region->waiter, region)) cco_queue_push(how->claimed, region->waiter);
    return true;
}

void cco_region_attach(cco_region *region, cco_region *parent) {
    cco_spin_lock(&parent->lock);
    region->parent = parent;
    TAILQ_INSERT_TAIL(&parent->children, region, sibling);
    bool inherits = cco_region_is_cancelled(parent);
    cco_spin_unlock(&parent->lock);
    if (CCO_UNLIKELY(inherits)) cco_region_cancel(region);
}

void cco_region_detach(cco_region *region) { unlink_and_unlock(region, lock_with_parent(region)); }

void cco_region_dissolve(cco_region *region) {
    cco_region *parent = lock_with_parent(region);
    if (CCO_UNLIKELY(!TAILQ_EMPTY(&region->children))) {
        assert(parent);
        cco_region *child;
        TAILQ_FOREACH (child, &region->children, sibling) {
            cco_spin_lock(&child->lock);
            child->parent = parent;
            cco_spin_unlock(&child->lock);
        }
        TAILQ_CONCAT(&parent->children, &region->children, sibling);
    }
    unlink_and_unlock(region, parent);
}

/* A loop, since the tree can be as deep as there are coroutines. The whole path from `top` stays locked. */
void cco_region_walk(cco_region *top, bool (*visit)(cco_region *region, void *context), void *context) {
    for (cco_region *region = top;;) {
        cco_spin_lock(&region->lock);
        cco_region *next = visit(region, context) ? TAILQ_FIRST(&region->children) : NULL;
        while (!next) {
            if (region == top) {
                cco_spin_unlock(&region->lock);
                return;
            }
            cco_region *parent = region->parent;
            next = TAILQ_NEXT(region, sibling);
            cco_spin_unlock(&region->lock);
            region = parent;
        }
        region = next;
    }
}

void cco_region_mark(cco_region *region, bool through_shields, cco_queue *claimed) {
    cco_region_walk(region, mark_one, &(marking){through_shields, claimed});
}

void cco_region_cancel(cco_region *region) {
    cco_queue claimed = {0};
    cco_region_mark(region, false, &claimed);
    cco_wake_all(&claimed);
}

void cco_region_enter(cco_region *region, cco_region_kind kind) {
    cco_fiber *fiber = cco_this_thread()->fiber;
    /* A generator's consumer can change, so its regions learn their waiter for each wait. */
    cco_region_init(region, kind, fiber->coroutine && !fiber->generator ? &fiber->coroutine->waiter : NULL);
    if (CCO_UNLIKELY(fiber->generator)) cco_generator_join_tree(fiber->generator);
    cco_region_attach(region, fiber->region);
    fiber->region = region;
}

void cco_region_leave(cco_region *region) {
    cco_region *outer = region->parent; /* the same fiber's, so it cannot have changed */
    cco_this_thread()->fiber->region = outer;
    if (region->cut_short && cco_region_is_cancelled(outer)) outer->cut_short = true;
    cco_region_dissolve(region);
}

void cco_shield_enter(cco_frame *frame) { cco_region_enter(CCO_FRAME_AS(cco_region, frame), CCO_REGION_SHIELD); }

void cco_shield_leave(cco_frame *frame) { cco_region_leave(CCO_FRAME_AS(cco_region, frame)); }

void cco_note_cut_short(void) {
    cco_region *region = cco_this_thread()->fiber->region;
    if (cco_region_is_cancelled(region)) region->cut_short = true;
}
