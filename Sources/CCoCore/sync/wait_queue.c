/* A word and a queue of waiters, in the manner of a futex. One lock guards both, so a waiter that has seen the value it
 * expects cannot miss the wake that follows a change.
 *
 * A queue that serves as a lock knows its owner, on whom those that wait to acquire it depend; see task/dependency.h.
 */
#include "sync/generator.h"
#include "sync/source.h"
#include "task/dependency.h"
#include "task/tree.h"

/* An owner is the address of the region that was innermost when it took the lock, which lasts as long as it holds that.
 * Code that has no coroutine or generator is named by its thread's record instead. */
enum { IS_THREAD = 1, IS_IN_GENERATOR = 2 };

struct cco_wait_queue {
    cco_lock lock; /* guards the rest */
    intptr_t value;
    cco_waitlist waiters;
    cco_owner owner;        /* or 0 */
    cco_coroutine *counted; /* the owner's coroutine, once this queue is counted in its `dependents` */
    size_t dependents;      /* coroutines that wait to acquire it */
    const char *what;
};

typedef struct {
    cco_dependency dependency;
    cco_wait_queue *queue;
    const cco_expectation *expectation;
} wait_for_owner;

static cco_region *region_of(cco_owner owner) { return (cco_region *)(owner & ~(cco_owner)CCO_OWNER_FLAGS); }

static bool is_region(cco_region *region, void *wanted) { return region == wanted; }

CCO_INLINE cco_owner owner_on(cco_thread *thread) {
    cco_fiber *fiber = thread->fiber;
    if (CCO_UNLIKELY(fiber->generator)) return (cco_owner)fiber->region | IS_IN_GENERATOR;
    return CCO_LIKELY(fiber->coroutine) ? (cco_owner)fiber->region : (cco_owner)thread | IS_THREAD;
}

cco_owner cco_reader_begin(void) {
    cco_owner reader = owner_on(cco_this_thread());
    if (CCO_LIKELY(cco_reader_is_counted(reader))) CCO_BUMP(region_of(reader)->read_locks, 1);
    return reader;
}

void cco_reader_end(cco_owner reader) {
    if (CCO_LIKELY(cco_reader_is_counted(reader))) CCO_BUMP(region_of(reader)->read_locks, -1);
}

static bool has_reader(cco_region *region, void *own) {
    return CCO_LOAD(region->read_locks, relaxed) > (region == own ? 1U : 0U);
}

bool cco_is_inside_counted_reader(cco_owner own) { return cco_find_enclosing(has_reader, (void *)own); }

bool cco_owner_waits_for_caller(cco_owner owner) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *caller = thread->fiber->coroutine;
    if (owner & IS_THREAD) {
        /* Such code cannot suspend, so it is further down this thread's stack: it is the caller, or drives its loop. */
        cco_loop *loop = caller ? caller->ready.waiter.loop : NULL;
        return owner == ((cco_owner)thread | IS_THREAD) && (!caller || (loop && caller->resumer == loop->driver));
    }
    if (cco_find_enclosing(is_region, region_of(owner))) return true;
    return owner & IS_IN_GENERATOR && caller && cco_generator_awaits_step_by(region_of(owner), caller);
}

/* ---- With the lock held ---- */

/* A search for cycles cannot follow a generator, which may outlast its consumer, or a thread. */
static cco_coroutine *owning_coroutine(cco_wait_queue *queue) {
    return queue->owner && !(queue->owner & CCO_OWNER_FLAGS) ? cco_coroutine_of(region_of(queue->owner)->waiter) : NULL;
}

CCO_ASIDE static void count_in_owner(cco_wait_queue *queue) {
    if (queue->counted) return;
    queue->counted = owning_coroutine(queue);
    if (queue->counted) atomic_fetch_add(&queue->counted->dependents, 1);
}

CCO_INLINE cco_waiter *claim_longest(cco_wait_queue *queue) {
    cco_entry *entry = cco_waitlist_claim(&queue->waiters, CCO_OK);
    if (!entry) return NULL;
    ((cco_expectation *)entry->slot)->was_woken = true;
    return entry->waiter;
}

CCO_INLINE void set_owner(cco_wait_queue *queue, cco_owner owner) {
    queue->owner = owner;
    if (CCO_UNLIKELY(queue->dependents > 0)) count_in_owner(queue);
}

CCO_HOT static bool hand_to_longest(cco_wait_queue *queue, intptr_t if_woken, cco_thread *thread) {
    cco_waiter *waiter = claim_longest(queue);
    if (waiter) queue->value = if_woken;
    cco_lock_release(&queue->lock, thread);
    if (waiter) cco_wake(thread, waiter);
    return waiter != NULL;
}

/* It unlocks. */
CCO_INLINE bool hand_over(cco_wait_queue *queue, intptr_t if_woken, intptr_t otherwise, cco_thread *thread,
                          bool is_biased) {
    queue->value = otherwise;
    if (CCO_UNLIKELY(!TAILQ_EMPTY(&queue->waiters))) return hand_to_longest(queue, if_woken, thread);
    cco_lock_release_as(&queue->lock, thread, is_biased);
    return false;
}

bool cco_wait_queue_is_ready(cco_wait_queue *queue, const cco_expectation *expectation) {
    return queue->value != expectation->value;
}

/* ---- The calls ---- */

cco_wait_queue *cco_wait_queue_create(intptr_t value, const char *what) {
    cco_wait_queue *queue = cco_object_create(sizeof *queue);
    queue->value = value;
    queue->what = what;
    TAILQ_INIT(&queue->waiters);
    return queue;
}

void cco_wait_queue_free(cco_wait_queue *queue) { cco_object_free(queue); }

cco_sign_up_place cco_wait_queue_place(cco_wait_queue *queue) {
    return (cco_sign_up_place){&queue->lock, &queue->waiters};
}

CCO_HOT intptr_t cco_wait_queue_replace(cco_wait_queue *queue, intptr_t expected, intptr_t desired) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&queue->lock, thread);
    intptr_t found = queue->value;
    if (found == expected) queue->value = desired;
    cco_lock_release(&queue->lock, thread);
    return found;
}

intptr_t cco_wait_queue_add(cco_wait_queue *queue, intptr_t amount) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&queue->lock, thread);
    intptr_t sum = queue->value = (intptr_t)((uintptr_t)queue->value + (uintptr_t)amount);
    cco_lock_release(&queue->lock, thread);
    return sum;
}

/* The owner cannot end while the queue names it. */
static cco_coroutine *find_owner(cco_dependency *dependency) {
    wait_for_owner *wait = CCO_CONTAINER(dependency, wait_for_owner, dependency);
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&wait->queue->lock, thread);
    cco_coroutine *owner = wait->expectation->was_woken ? NULL : owning_coroutine(wait->queue);
    if (owner) cco_coroutine_retain(owner);
    cco_lock_release(&wait->queue->lock, thread);
    return owner;
}

/* With the lock held, which it releases. */
static cco_status wait_locked(cco_wait_queue *queue, cco_expectation *expectation, cco_thread *thread) {
    if (!cco_wait_queue_is_ready(queue, expectation)) {
        return cco_wait_on(thread, &queue->lock, &queue->waiters, expectation, thread->fiber->region, queue->what);
    }
    cco_lock_release(&queue->lock, thread);
    return CCO_OK;
}

cco_status cco_wait_queue_wait(cco_wait_queue *queue, cco_expectation *expectation) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&queue->lock, thread);
    return wait_locked(queue, expectation, thread);
}

/* The lock is held before and after, but not in between. */
static cco_status wait_for_owner_once(cco_wait_queue *queue, cco_expectation *expectation) {
    static const cco_dependency_kind kind = {.verb = "waits for a lock held by", .blocker = find_owner};
    if (queue->owner && cco_owner_waits_for_caller(queue->owner)) return cco_refuse_own_lock();
    cco_thread *thread = cco_this_thread();
    if (!thread->fiber->coroutine) return CCO_OUTSIDE_COROUTINE;
    queue->dependents++;
    count_in_owner(queue);
    cco_lock_release(&queue->lock, thread);

    wait_for_owner wait = {.queue = queue, .expectation = expectation};
    cco_dependency_begin(thread, &wait.dependency, &kind);
    cco_status status = cco_dependency_check(&wait.dependency);
    if (status == CCO_OK) status = cco_wait_queue_wait(queue, expectation);
    thread = cco_this_thread();
    cco_dependency_end(thread, &wait.dependency);
    cco_lock_acquire(&queue->lock, thread);
    queue->dependents--;
    return status;
}

/* With the lock held, which it releases. A waiter that is woken has been handed the queue, so none can slip in. */
CCO_NOINLINE static cco_status acquire_in_turn(cco_wait_queue *queue, intptr_t expected, intptr_t desired) {
    cco_status status = CCO_OK;
    cco_expectation expectation = {0};
    while (status == CCO_OK && !expectation.was_woken && queue->value != expected) {
        expectation.value = queue->value;
        status = wait_for_owner_once(queue, &expectation);
    }
    cco_thread *thread = cco_this_thread();
    if (status == CCO_OK) {
        queue->value = desired;
        set_owner(queue, owner_on(thread));
    }
    cco_lock_release(&queue->lock, thread);
    return status;
}

CCO_INLINE cco_status acquire(cco_wait_queue *queue, intptr_t expected, intptr_t desired, cco_thread *thread) {
    cco_owner owner = owner_on(thread);
    bool is_biased = cco_lock_acquire(&queue->lock, thread);
    if (CCO_UNLIKELY(queue->value != expected)) return acquire_in_turn(queue, expected, desired);
    queue->value = desired;
    set_owner(queue, owner);
    cco_lock_release_as(&queue->lock, thread, is_biased);
    return CCO_OK;
}

CCO_NOINLINE static cco_status check_and_acquire(cco_wait_queue *queue, intptr_t expected, intptr_t desired) {
    cco_status status = cco_checkpoint();
    return status == CCO_OK ? acquire(queue, expected, desired, cco_this_thread()) : status;
}

CCO_HOT cco_status cco_wait_queue_acquire(cco_wait_queue *queue, intptr_t expected, intptr_t desired) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!cco_may_proceed(thread))) return check_and_acquire(queue, expected, desired);
    return acquire(queue, expected, desired, thread);
}

CCO_HOT void cco_wait_queue_release(cco_wait_queue *queue, intptr_t if_woken, intptr_t otherwise) {
    cco_thread *thread = cco_this_thread();
    bool is_biased = cco_lock_acquire(&queue->lock, thread);
    if (CCO_UNLIKELY(queue->counted)) atomic_fetch_sub(&queue->counted->dependents, 1);
    queue->counted = NULL;
    queue->owner = 0;
    hand_over(queue, if_woken, otherwise, thread, is_biased);
}

cco_status cco_refuse_own_lock(void) {
    cco_text text;
    FILE *out = cco_text_begin(&text);
    cco_coroutine *caller = cco_coroutine_current();
    if (caller) cco_coroutine_write_label(caller, out);
    fprintf(out, "%s already holds this lock, or the code that holds it waits for it", caller ? "" : "the caller");
    return cco_refuse_with_text(CCO_DEADLOCK, cco_text_end(&text));
}

CCO_HOT bool cco_wait_queue_hand_over(cco_wait_queue *queue, intptr_t if_woken, intptr_t otherwise) {
    cco_thread *thread = cco_this_thread();
    bool is_biased = cco_lock_acquire(&queue->lock, thread);
    return hand_over(queue, if_woken, otherwise, thread, is_biased);
}

size_t cco_wait_queue_wake(cco_wait_queue *queue, size_t most) {
    cco_thread *thread = cco_this_thread();
    cco_queue claimed = {0};
    size_t count = 0;
    cco_lock_acquire(&queue->lock, thread);
    for (cco_waiter *waiter; count < most && (waiter = claim_longest(queue)); count++) cco_queue_push(&claimed, waiter);
    cco_lock_release(&queue->lock, thread);
    cco_wake_all(&claimed);
    return count;
}
