/* Finding a cycle of waits without stopping anyone.
 *
 * Each waiter publishes its dependency and then follows its blockers, so whichever member publishes last sees them all.
 * A search pins each dependency that it passes. A pinned waiter may be woken, but cannot get past cco_dependency_end,
 * so it can neither unlock nor answer. A chain that was read link by link may never have existed as a whole; if it
 * still holds once all of it is pinned, it does exist, and will last. */
#include "task/dependency.h"

enum { MOST_NAMED = 17 }; /* members in a message: the first, and 16 others */
/* A search follows no more blockers than this, which bounds the cost of a wait. A longer cycle is left to the dump. */
enum { MOST_FOLLOWED = 1024 };

typedef struct {
    cco_coroutine *waiter;      /* retained */
    cco_dependency *dependency; /* pinned */
} member;

/* Each member waits for the next. */
typedef struct {
    member *members;
    size_t count;
    size_t capacity;
} chain;

typedef struct {
    cco_dependency dependency;
    cco_coroutine *awaited;
} join;

typedef struct {
    const chain *cycle;
    bool is_found;
} search_for_outsider;

/* Two members may find one cycle at the same time. Under this lock, only the first of them is refused. */
static cco_spin verdict_lock;

/* Takes over the reference to `waiter`. False if that depends on nobody. */
static bool extend(chain *path, cco_coroutine *waiter) {
    cco_dependency *dependency = NULL;
    if (CCO_LOAD(waiter->dependency, seq_cst)) {
        cco_thread *thread = cco_this_thread();
        cco_lock_acquire(&waiter->ended.lock, thread);
        dependency = CCO_LOAD(waiter->dependency, acquire);
        if (dependency) atomic_fetch_add_explicit(&dependency->readers, 1, memory_order_relaxed);
        cco_lock_release(&waiter->ended.lock, thread);
    }
    if (!dependency) {
        cco_release(waiter);
        return false;
    }
    CCO_MAKE_ROOM(path->members, path->count, path->capacity);
    path->members[path->count++] = (member){waiter, dependency};
    return true;
}

static void let_go(chain *path) {
    for (size_t i = 0; i < path->count; i++) {
        /* Release: pairs with the acquire in cco_dependency_end, after which the waiter reuses the frame. */
        atomic_fetch_sub_explicit(&path->members[i].dependency->readers, 1, memory_order_release);
        cco_release(path->members[i].waiter);
    }
    free(path->members);
}

/* Whether the blockers lead back to `self`, which is then the last member. */
static bool follow(chain *path, cco_coroutine *self, cco_dependency *dependency) {
    for (cco_coroutine *blocker; path->count < MOST_FOLLOWED && (blocker = dependency->kind->blocker(dependency));) {
        if (!extend(path, blocker)) return false;
        if (blocker == self) return true;
        /* A cycle of others, which a deadline will end. Going round it meets the member at half the distance. */
        if (path->count > 1 && blocker == path->members[path->count / 2 - 1].waiter) return false;
        dependency = path->members[path->count - 1].dependency;
    }
    return false;
}

/* Whether the waiter has put a deadline around its wait. A generator's body is also under its consumer's. */
static bool has_own_deadline(cco_fiber *fiber) {
    for (cco_region *region = fiber->region; region && region->kind != CCO_REGION_COROUTINE;) {
        if (region->kind == CCO_REGION_DEADLINE) return true;
        if (region->kind == CCO_REGION_SHIELD) return false;
        if (region->kind == CCO_REGION_GENERATOR) {
            fiber = fiber->consumer;
            region = fiber->region;
        } else {
            region = region->parent;
        }
    }
    return false;
}

static bool look_for_outsider(cco_region *region, void *context) {
    search_for_outsider *search = context;
    if (search->is_found || region->kind != CCO_REGION_COROUTINE) return !search->is_found;
    for (size_t i = 0; i < search->cycle->count; i++) {
        if (region == &search->cycle->members[i].waiter->region) return true;
    }
    search->is_found = true;
    return false;
}

static bool has_descendant_outside(const chain *cycle, cco_coroutine *coroutine) {
    search_for_outsider search = {cycle, false};
    cco_region_walk(&coroutine->region, look_for_outsider, &search);
    return search.is_found;
}

/* A program that breaks a cycle with a timeout works, so it gets no error. Waiting for oneself can never succeed. */
static bool will_last(const chain *cycle) {
    for (size_t i = 0; i < cycle->count; i++) {
        cco_dependency *dependency = cycle->members[i].dependency;
        cco_coroutine *next = cycle->members[(i + 1) % cycle->count].waiter;
        if (cco_region_is_cancelled(dependency->fiber->region)) return false;
        if (cycle->count > 1 && has_own_deadline(dependency->fiber)) return false;
        /* A message that has been received may have been passed to anyone, and a child may be about to receive it. */
        bool (*is_undelivered)(cco_dependency *) = dependency->kind->is_undelivered;
        if (cycle->count > 1 && is_undelivered &&
            (has_descendant_outside(cycle, next) || !is_undelivered(dependency))) {
            return false;
        }
        cco_coroutine *blocker = dependency->kind->blocker(dependency);
        if (blocker) cco_release(blocker);
        if (blocker != next) return false;
    }
    return true;
}

static bool take_the_blame(const chain *cycle, cco_dependency *own) {
    bool is_broken = false;
    cco_spin_lock(&verdict_lock);
    for (size_t i = 0; i < cycle->count; i++) is_broken |= cycle->members[i].dependency->is_refused;
    own->is_refused = !is_broken;
    cco_spin_unlock(&verdict_lock);
    return !is_broken;
}

void cco_cycle_write_member(cco_coroutine *waiter, const char *verb, size_t index, size_t count, FILE *out) {
    if (index < MOST_NAMED) {
        cco_coroutine_write_label(waiter, out);
        fprintf(out, index == 0 ? " %s " : ", which %s ", verb);
    }
    if (index + 1 < count) return;
    if (count > MOST_NAMED) fprintf(out, "another, and so on through %zu more to ", count - MOST_NAMED);
    fputs(count > 1 ? "the first" : "itself", out);
}

static char *describe(const chain *cycle) {
    cco_text text;
    FILE *out = cco_text_begin(&text);
    for (size_t i = 0; i < cycle->count; i++) { /* from the caller, who is the last member */
        const member *next = &cycle->members[(i + cycle->count - 1) % cycle->count];
        cco_cycle_write_member(next->waiter, next->dependency->kind->verb, i, cycle->count, out);
    }
    return cco_text_end(&text);
}

CCO_NOINLINE static cco_status search(cco_coroutine *self, cco_dependency *dependency) {
    chain path = {0};
    bool is_refused = follow(&path, self, dependency) && will_last(&path) && take_the_blame(&path, dependency);
    cco_status status = is_refused ? cco_refuse_with_text(CCO_DEADLOCK, describe(&path)) : CCO_OK;
    let_go(&path);
    return status;
}

CCO_INLINE cco_status check(cco_coroutine *self, cco_dependency *dependency) {
    CCO_STORE(self->dependency, dependency, seq_cst); /* of two that close a cycle at once, one then sees the other */
    bool may_block = self->mailbox || CCO_LOAD(self->dependents, seq_cst) > 0;
    return may_block ? search(self, dependency) : CCO_OK;
}

cco_status cco_dependency_check(cco_dependency *dependency) { return check(dependency->fiber->coroutine, dependency); }

void cco_dependency_outlast_readers(cco_dependency *dependency) {
    for (unsigned attempt = 0; CCO_LOAD(dependency->readers, acquire); attempt++) cco_back_off(attempt);
}

cco_coroutine *cco_dependency_blocker(cco_coroutine *waiter, const char **verb) {
    chain path = {0};
    cco_coroutine_retain(waiter);
    if (!extend(&path, waiter)) return NULL;
    cco_dependency *dependency = path.members[0].dependency;
    *verb = dependency->kind->verb;
    cco_coroutine *blocker = dependency->kind->blocker(dependency);
    let_go(&path);
    return blocker;
}

static cco_coroutine *unless_ended(cco_dependency *dependency) {
    cco_coroutine *awaited = CCO_CONTAINER(dependency, join, dependency)->awaited;
    if (cco_coroutine_is_finished(awaited)) return NULL;
    cco_coroutine_retain(awaited);
    return awaited;
}

cco_status cco_wait_for_end(cco_coroutine *awaited) {
    static const cco_dependency_kind kind = {.verb = "joins", .blocker = unless_ended};
    static const char what[] = "a coroutine's end";
    cco_thread *thread = cco_this_thread();
    cco_coroutine *self = thread->fiber->coroutine;
    if (!self) return cco_latch_wait_in(cco_coroutine_ended(awaited), thread->fiber->region, what);
    join wait;
    wait.awaited = awaited;
    atomic_fetch_add(&awaited->dependents, 1);
    cco_dependency_begin(thread, &wait.dependency, &kind);
    cco_status status = check(self, &wait.dependency);
    if (CCO_LIKELY(status == CCO_OK))
        status = cco_latch_wait_in(cco_coroutine_ended(awaited), thread->fiber->region, what);
    cco_dependency_end(cco_this_thread(), &wait.dependency);
    atomic_fetch_sub(&awaited->dependents, 1);
    return status == CCO_DEADLOCK && awaited == self ? CCO_MISUSE : status; /* a mistake that one line shows */
}
