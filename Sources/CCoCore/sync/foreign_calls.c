/* The engine's share of CoNonblocking. The scope and the count of held locks belong to a fiber, not to a thread, since
 * other coroutines use the thread while this one waits. A generator's body also has its consumer's. */
#include "host/foreign_calls.h"
#include "base/system.h"
#include "host/sync.h"
#include "host/task.h"
#include "loop/descriptors.h"
#include "task/pin.h"
#include "task/wait.h"

#if __has_attribute(disable_sanitizer_instrumentation)
#define UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation))
#else
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread")))
#endif

enum { CASES_ON_STACK = 8 };

void cco_foreign_prepare(int (*real_nanosleep)(const struct timespec *, struct timespec *)) {
    cco_system.nanosleep = real_nanosleep;
}

UNINSTRUMENTED static bool holds_lock(cco_fiber *fiber) {
    while (!fiber->held_locks && fiber->generator) fiber = fiber->consumer;
    return fiber->held_locks > 0;
}

/* A scheduler that cannot pin is refused now, before a library has sent half of its request. */
cco_status cco_foreign_enter(cco_foreign_scope *scope, const char *unavailable) {
    if (unavailable) return cco_refuse(CCO_MISUSE, unavailable);
    cco_status status = holds_lock(cco_this_thread()->fiber) ? cco_check_cancellation() : cco_checkpoint();
    if (status != CCO_OK) return status;
    cco_pin_enter(&scope->pin);
    cco_thread *thread = cco_this_thread();
    cco_fiber *fiber = thread->fiber;
    if (fiber->coroutine && cco_may_suspend(thread) != CCO_OK) {
        cco_pin_leave(&scope->pin);
        return cco_refuse(CCO_MISUSE, "co_nonblocking needs a scheduler that can keep a coroutine on one thread, such "
                                      "as a pool or co_run; a DispatchQueue or an actor cannot");
    }
    scope->outer = fiber->foreign_scope;
    scope->region = fiber->region;
    scope->loop = thread->loop;
    scope->failure = CCO_OK;
    scope->is_in_coroutine = fiber->coroutine != NULL;
    fiber->foreign_scope = scope;
    return CCO_OK;
}

void cco_foreign_fail(cco_foreign_scope *scope, cco_status why) {
    /* A deadline inside the scope is the one to report its own expiry, although its body will seem to succeed. */
    if (why == CCO_CANCELLED && cco_this_thread()->fiber->region != scope->region) cco_pending_set_cancellation();
    const char *reason = cco_take_reason();
    if (scope->failure != CCO_OK && scope->failure != CCO_CANCELLED) return;
    scope->failure = why;
    scope->reason = reason;
}

cco_status cco_foreign_leave(cco_foreign_scope *scope) {
    cco_this_thread()->fiber->foreign_scope = scope->outer;
    cco_pin_leave(&scope->pin);
    if (scope->failure == CCO_CANCELLED || scope->failure == CCO_ERROR_PENDING) return cco_check_cancellation();
    return scope->failure == CCO_OK ? CCO_OK : cco_refuse(scope->failure, scope->reason);
}

UNINSTRUMENTED cco_foreign_scope *cco_foreign_current(void) {
    cco_thread *thread = cco_thread_if_attached();
    if (!thread) return NULL;
    cco_fiber *fiber = thread->fiber;
    while (!fiber->foreign_scope && fiber->generator) fiber = fiber->consumer;
    cco_foreign_scope *scope = fiber->foreign_scope;
    if (CCO_LIKELY(!scope)) return NULL;
    /* The same stack also runs code that is not the scope's: a visit to another scheduler, callbacks, a loop's driver.
     */
    if (fiber->pinning != CCO_PINNED || thread->fiber->pinning == CCO_PINS_HIDDEN) return NULL;
    if (!thread->fiber->coroutine && (scope->is_in_coroutine || thread->loop != scope->loop)) return NULL;
    return holds_lock(thread->fiber) ? NULL : scope;
}

/* A release may have no match, if the lock was taken before the engine knew this thread. */
UNINSTRUMENTED void cco_foreign_count_lock(int change) {
    cco_thread *thread = cco_thread_if_attached();
    if (thread && (change > 0 || thread->fiber->held_locks > 0)) thread->fiber->held_locks += change;
}

bool cco_foreign_needs_checkpoint(void) { return !cco_may_proceed(cco_thread_if_attached()); }

cco_status cco_foreign_wait(const struct pollfd *wanted, size_t count, int64_t nanoseconds) {
    cco_case few[CASES_ON_STACK];
    size_t room = 2 * count + 1;
    cco_case *cases = room <= CASES_ON_STACK ? few : cco_checked(reallocarray(NULL, room, sizeof *cases));
    size_t used = 0;
    for (const struct pollfd *each = wanted; each < wanted + count; each++) {
        if (each->fd < 0) continue;
        cco_descriptor *record = cco_descriptor_numbered(each->fd);
        if (each->events & POLLIN) cases[used++] = (cco_case){.kind = CCO_CASE_READABLE, .source = record};
        if (each->events & POLLOUT) cases[used++] = (cco_case){.kind = CCO_CASE_WRITABLE, .source = record};
    }
    cases[used++] = (cco_case){.kind = CCO_CASE_AFTER, .nanoseconds = nanoseconds};
    size_t chosen;
    cco_status status = cco_select_waiting(cases, used, &chosen);
    if (cases != few) free(cases);
    return status;
}

void cco_foreign_wake(int number, cco_status status) {
    cco_thread *thread = cco_this_thread();
    cco_descriptor *record = cco_descriptor_numbered(number);
    cco_lock_acquire(&record->lock, thread);
    cco_queue claimed = cco_descriptor_claim_all(record, status);
    cco_lock_release(&record->lock, thread);
    cco_wake_all(&claimed);
}
