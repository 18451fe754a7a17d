#include "claim/region.h"

cco_region cco_root_region = {.children = TAILQ_HEAD_INITIALIZER(cco_root_region.children)};

/* Passing a child on takes its lock. Were all passed on, each of a nest of regions that end in turn would pass on the
 * orphans of all those below it, in quadratic time. So more than this many go into an orphanage, which counts as one.
 * An orphanage ends once it has fewer than two children, which keeps a chain of them from growing without end. */
enum { MOST_PASSED_ON = 4 };

typedef struct {
    cco_region *top;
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

static bool has_more_children_than(cco_region *region, int count) {
    cco_region *child = TAILQ_FIRST(&region->children);
    for (; child && count > 0; count--) child = TAILQ_NEXT(child, sibling);
    return child != NULL;
}

/* Returns the parent if that is an orphanage which the caller must now dissolve. */
CCO_INLINE cco_region *unlink_and_unlock(cco_region *region, cco_region *parent) {
    bool ends_parent = false;
    if (parent) {
        TAILQ_REMOVE(&parent->children, region, sibling);
        region->parent = NULL;
        if (CCO_UNLIKELY(parent->kind == CCO_REGION_ORPHANAGE) && !parent->is_ending) {
            ends_parent = parent->is_ending = !has_more_children_than(parent, 1);
        }
        cco_spin_unlock(&parent->lock);
    }
    cco_spin_unlock(&region->lock);
    return ends_parent ? parent : NULL;
}

/* With both locked. A new orphanage is locked too, since a child may try to leave it as soon as it is its parent. */
CCO_NOINLINE static void pass_children_on(cco_region *region, cco_region *parent) {
    cco_region *heir = parent;
    if (has_more_children_than(region, MOST_PASSED_ON)) {
        heir = cco_checked(malloc(sizeof *heir));
        cco_region_init(heir, CCO_REGION_ORPHANAGE, NULL);
        atomic_init(&heir->lock, true);
        heir->parent = parent;
        TAILQ_INSERT_TAIL(&parent->children, heir, sibling);
    }
    cco_region *child;
    TAILQ_FOREACH (child, &region->children, sibling) {
        cco_spin_lock(&child->lock);
        child->parent = heir;
        cco_spin_unlock(&child->lock);
    }
    TAILQ_CONCAT(&heir->children, &region->children, sibling);
    if (heir != parent) cco_spin_unlock(&heir->lock);
}

CCO_INLINE cco_region *dissolve(cco_region *region) {
    cco_region *parent = lock_with_parent(region);
    if (CCO_UNLIKELY(!TAILQ_EMPTY(&region->children))) {
        assert(parent);
        pass_children_on(region, parent);
    }
    return unlink_and_unlock(region, parent);
}

static void end_orphanages(cco_region *orphanage) {
    while (CCO_UNLIKELY(orphanage)) {
        cco_region *above = dissolve(orphanage);
        free(orphanage);
        orphanage = above;
    }
}

static bool mark_one(cco_region *region, void *context) {
    marking *how = context;
    if (cco_region_is_shield(region) && region != how->top && !how->through_shields) return false;
    CCO_STORE(region->cancelled, true, seq_cst); /* see cco_waiter_arm */
    if (region->waiter && cco_waiter_interrupt(region->waiter, region)) cco_queue_push(how->claimed, region->waiter);
    return true;
}

void cco_region_detach(cco_region *region) { end_orphanages(unlink_and_unlock(region, lock_with_parent(region))); }

void cco_region_dissolve_slowly(cco_region *region) {
    cco_region *orphanage = dissolve(region);
    if (CCO_UNLIKELY(orphanage)) end_orphanages(orphanage);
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
    cco_region_walk(region, mark_one, &(marking){region, through_shields, claimed});
}

void cco_region_cancel(cco_region *region) {
    cco_queue claimed = {0};
    cco_region_mark(region, false, &claimed);
    cco_wake_all(&claimed);
}
