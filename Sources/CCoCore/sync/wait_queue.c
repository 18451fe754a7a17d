/* A word and a queue of waiters, in the manner of a futex. One lock guards both, so a waiter that has seen the value it
 * expects cannot miss the wake that follows a change. That lock is biased, so a word that one thread uses costs no
 * atomic instruction. */
#include "sync/wait_queue.h"
#include "task/dependency.h"
#include "task/label.h"

enum { NO_ADDRESS = 1 }; /* set in a lock's value unless that is a coroutine's address */

struct cco_wait_queue {
    cco_lock lock; /* guards the next two */
    intptr_t value;
    cco_waitlist waiters;
    _Atomic size_t convoy; /* written under the lock; see cco_wait_queue_convoy */
    const char *what;
};

typedef struct {
    cco_dependency dependency;
    cco_wait_queue *queue;
    const cco_expectation *expectation;
} wait_for_holder;

/* The holder cannot end while the value names it, since it has yet to unlock. */
static cco_coroutine *find_holder(cco_dependency *dependency) {
    wait_for_holder *wait = CCO_CONTAINER(dependency, wait_for_holder, dependency);
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&wait->queue->lock, thread);
    intptr_t token = wait->expectation->was_woken ? 0 : wait->queue->value;
    cco_coroutine *holder = token & NO_ADDRESS ? NULL : (cco_coroutine *)token;
    if (holder) cco_coroutine_retain(holder);
    cco_lock_release(&wait->queue->lock, thread);
    return holder;
}

CCO_INLINE cco_waiter *claim_longest(cco_wait_queue *queue) {
    cco_entry *entry = cco_waitlist_claim(&queue->waiters, CCO_OK);
    if (!entry) return NULL;
    ((cco_expectation *)entry->slot)->was_woken = true;
    return entry->waiter;
}

cco_wait_queue *cco_wait_queue_create(intptr_t value, const char *what) {
    cco_wait_queue *queue = cco_object_create(sizeof *queue);
    queue->value = value;
    queue->what = what;
    TAILQ_INIT(&queue->waiters);
    return queue;
}

void cco_wait_queue_free(cco_wait_queue *queue) { cco_object_free(queue); }

CCO_HOT intptr_t cco_wait_queue_replace(cco_wait_queue *queue, intptr_t expected, intptr_t desired) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&queue->lock, thread);
    intptr_t found = queue->value;
    if (found == expected) queue->value = desired;
    cco_lock_release(&queue->lock, thread);
    return found;
}

CCO_RARE static bool take_unbiased(cco_wait_queue *queue, cco_coroutine *taker) {
    return cco_wait_queue_replace(queue, 0, (intptr_t)taker) == 0;
}

/* The usual case makes no call, and so saves no registers. */
CCO_HOT bool cco_wait_queue_try_take(cco_wait_queue *queue) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!cco_may_proceed(thread))) return false;
    cco_fiber *fiber = thread->fiber;
    cco_coroutine *taker = fiber->coroutine;
    if (CCO_UNLIKELY(!taker || fiber->generator)) return false;
    if (CCO_UNLIKELY(!cco_lock_try_biased(&queue->lock, thread))) return take_unbiased(queue, taker);
    bool is_free = queue->value == 0;
    if (CCO_LIKELY(is_free)) queue->value = (intptr_t)taker;
    cco_lock_release_biased(thread);
    return is_free;
}

intptr_t cco_wait_queue_add(cco_wait_queue *queue, intptr_t amount) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&queue->lock, thread);
    intptr_t sum = queue->value = (intptr_t)((uintptr_t)queue->value + (uintptr_t)amount);
    cco_lock_release(&queue->lock, thread);
    return sum;
}

CCO_HOT cco_status cco_wait_queue_wait(cco_wait_queue *queue, cco_expectation *expectation) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&queue->lock, thread);
    if (!cco_wait_queue_is_ready(queue, expectation)) {
        return cco_wait_on(thread, &queue->lock, &queue->waiters, expectation, thread->fiber->region, queue->what);
    }
    cco_lock_release(&queue->lock, thread);
    return CCO_OK;
}

cco_status cco_wait_queue_wait_for_holder(cco_wait_queue *queue, cco_expectation *expectation) {
    static const cco_dependency_kind kind = {.verb = "waits for a lock held by", .blocker = find_holder};
    cco_thread *thread = cco_this_thread();
    if (!thread->fiber->coroutine) return cco_wait_queue_wait(queue, expectation);
    wait_for_holder wait;
    wait.queue = queue;
    wait.expectation = expectation;
    atomic_fetch_add(&cco_waits_for_locks, 1);
    cco_dependency_begin(thread, &wait.dependency, &kind);
    /* The wait begins only if there is still no holder to follow, and the next one takes the queue's lock first. */
    cco_status status = expectation->value & NO_ADDRESS ? CCO_OK : cco_dependency_check(&wait.dependency);
    if (status == CCO_OK) status = cco_wait_queue_wait(queue, expectation);
    cco_dependency_end(cco_this_thread(), &wait.dependency);
    atomic_fetch_sub(&cco_waits_for_locks, 1);
    return status;
}

CCO_HOT bool cco_wait_queue_hand_over(cco_wait_queue *queue, intptr_t if_woken, intptr_t otherwise) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&queue->lock, thread);
    cco_waiter *waiter = claim_longest(queue);
    queue->value = waiter ? if_woken : otherwise;
    size_t convoy = waiter ? CCO_LOAD(queue->convoy, relaxed) + (waiter->loop != thread->loop) : 0;
    CCO_STORE(queue->convoy, convoy, relaxed);
    cco_lock_release(&queue->lock, thread);
    if (waiter) cco_wake(thread, waiter);
    return waiter != NULL;
}

CCO_RARE static bool give_back_slowly(cco_wait_queue *queue) { return cco_wait_queue_hand_over(queue, 1, 0); }

/* As in cco_wait_queue_try_take, the usual case makes no call. A thread that runs a holder has a record. */
CCO_HOT bool cco_wait_queue_give_back(cco_wait_queue *queue) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_LIKELY(cco_lock_try_biased(&queue->lock, thread))) {
        bool is_quiet = !((uintptr_t)TAILQ_FIRST(&queue->waiters) | CCO_LOAD(queue->convoy, relaxed));
        if (CCO_LIKELY(is_quiet)) queue->value = 0;
        cco_lock_release_biased(thread);
        if (CCO_LIKELY(is_quiet)) return false;
    }
    return give_back_slowly(queue);
}

size_t cco_wait_queue_convoy(cco_wait_queue *queue) { return CCO_LOAD(queue->convoy, relaxed); }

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

/* A thread's record is aligned, so the two kinds differ in their second bit. */
intptr_t cco_holder_identity(void) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    return (coroutine ? (intptr_t)(cco_coroutine_id(coroutine) << 2 | 2) : (intptr_t)thread) | NO_ADDRESS;
}

CCO_HOT intptr_t cco_holder_token(void) {
    cco_fiber *fiber = cco_this_thread()->fiber;
    return CCO_LIKELY(fiber->coroutine && !fiber->generator) ? (intptr_t)fiber->coroutine : cco_holder_identity();
}

cco_sign_up_place cco_wait_queue_place(cco_wait_queue *queue) {
    return (cco_sign_up_place){&queue->lock, &queue->waiters};
}

bool cco_wait_queue_is_ready(cco_wait_queue *queue, const cco_expectation *expectation) {
    return queue->value != expectation->value;
}
