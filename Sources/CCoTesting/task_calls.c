/* The calls by which one Task acts on another: start, resume and cancel. Others may run on both sides of each, and of
 * the making of a continuation, and whenever a Task asks whether it is cancelled.
 *
 * The runtime's library calls its own functions directly, so each entry that a program uses is replaced by name. */
#include "originals.h"
#include "survivors.h"
#include "tasks.h"

typedef struct {
    cct_job *task;
    cct_context *context;
} created_task;

SWIFT_CALL created_task swift_task_create(size_t flags, void *options, void *result_type, void *entry, void *captures);

static bool has_option(const cct_option *option, unsigned first_kind, unsigned last_kind) {
    for (; option; option = option->next) {
        if ((option->flags & 0xff) >= first_kind && (option->flags & 0xff) <= last_kind) return true;
    }
    return false;
}

/* A Task that starts on an actor, or immediately, comes to no executor of ours first. */
CCT_WEAK_REPLACEMENT SWIFT_CALL created_task swift_task_create(size_t flags, void *options, void *result_type,
                                                               void *entry, void *captures) {
    __typeof__(swift_task_create) *original = CCT_ORIGINAL(swift_task_create);
    if (!cct_is_inside()) return original(flags, options, result_type, entry, captures);
    cct_run *run = cct_run_of_thread;
    if (cct_current_thread) cct_credit_step(cct_current_thread);
    /* A Task that prefers an executor may be co_await's, which is lent its coroutine's values and its stack. */
    bool prefers_executor = has_option(options, CCT_OPTION_UNOWNED_EXECUTOR, CCT_OPTION_OWNED_EXECUTOR);
    bool is_detached = !(flags & CCT_CREATE_WITH_LOCALS) && !prefers_executor &&
                       !has_option(options, CCT_OPTION_GROUP, CCT_OPTION_ASYNC_LET_WITH_BUFFER);
    /* Swift Testing finds its test through task-local values, so a detached Task is given the driver's. */
    void *creator = run->search->driver;
    bool poses = run->search->shares_locals && is_detached && cco_exchange_current_task(&creator);
    /* An executor's code may run in there, and the new Task must not run before it is adopted. */
    cct_shelter_enter();
    created_task created =
        original(flags | (poses ? CCT_CREATE_WITH_LOCALS : 0), options, result_type, entry, captures);
    cct_shelter_leave();
    if (poses) cco_exchange_current_task(&creator);
    cct_strand *strand = cct_adopt(run, created.task);
    cct_backtrace(&strand->origin);
    strand->is_mortal = !cct_current_thread || prefers_executor;
    if (run->phase >= CCT_WINDING_UP && strand->object && !strand->is_lasting) swift_task_cancel(created.task);
    if (flags & CCT_CREATE_ENQUEUED) cct_offer_switch();
    return created;
}

static void begin_deed(const char *deed, cct_job *target) {
    cct_offer_switch();
    cct_thread *thread = cct_thread_inside();
    if (!thread) return;
    bool is_own = target && cct_owner_of(target) == thread->run->serial;
    thread->deed = cct_tell_deed(deed, is_own ? cct_adopt(thread->run, target) : NULL);
}

static void end_deed(void) {
    if (cct_current_thread) cct_current_thread->deed = NULL;
    cct_offer_switch();
}

/* Passes on six words, an address for the result and `self`, which covers each of these functions: none returns a value
 * in registers, or throws. */
#define AROUND(name, symbol, before, after)                                                                            \
    SWIFT_CALL void name(SWIFT_RESULT void *result, void *a, void *b, void *c, void *d, void *e, void *f,              \
                         SWIFT_SELF void *self) __asm__(symbol);                                                       \
    CCT_WEAK_REPLACEMENT SWIFT_CALL void name(SWIFT_RESULT void *result, void *a, void *b, void *c, void *d, void *e,  \
                                              void *f, SWIFT_SELF void *self) {                                        \
        before;                                                                                                        \
        CCT_ORIGINAL_OF(name, symbol)(result, a, b, c, d, e, f, self);                                                 \
        after;                                                                                                         \
    }
#define DEED(name, symbol, deed, target) AROUND(name, symbol, begin_deed(deed, target), end_deed())

static void count_immediate(int change) {
    cct_thread *thread = cct_current_thread;
    if (thread && cct_is_inside()) cct_credit_step(thread);
    if (thread) thread->immediates += (unsigned)change;
}

AROUND(cct_start_immediately, "swift_task_immediate", count_immediate(1), count_immediate(-1))
AROUND(cct_begin_async_let, "swift_asyncLet_begin", (void)0, cct_offer_switch())

DEED(cct_resume_unsafe, "swift_continuation_resume", "resumes", a)
DEED(cct_resume_unsafe_returning, "swift_continuation_throwingResume", "resumes", a)
DEED(cct_resume_unsafe_throwing, "swift_continuation_throwingResumeWithError", "resumes", a)
DEED(cct_resume_checked_returning, "$sScC6resume9returningyxn_tF", "resumes", NULL)
DEED(cct_resume_checked_throwing, "$sScC6resume8throwingyq_n_tF", "resumes", NULL)

DEED(cct_cancel_task, "$sScT6cancelyyF", "cancels", a)
DEED(cct_cancel_current_task, "$sSct6cancelyyF", "cancels", NULL)
DEED(cct_cancel_group, "$sScG9cancelAllyyF", "cancels a group", NULL)
DEED(cct_cancel_throwing_group, "$sScg9cancelAllyyF", "cancels a group", NULL)

DEED(cct_stream_yield, "$sScS12ContinuationV5yieldyAB11YieldResultOyx__GxnF", "yields to a stream", NULL)
DEED(cct_stream_yield_void, "$sScS12ContinuationV5yieldAB11YieldResultOyyt__GyytRszlF", "yields to a stream", NULL)
DEED(cct_stream_finish, "$sScS12ContinuationV6finishyyF", "finishes a stream", NULL)
DEED(cct_throwing_stream_yield, "$sScs12ContinuationV5yieldyAB11YieldResultOyxq___GxnF", "yields to a stream", NULL)
DEED(cct_throwing_stream_yield_void, "$sScs12ContinuationV5yieldAB11YieldResultOyytq___GyytRszrlF",
     "yields to a stream", NULL)
DEED(cct_throwing_stream_finish, "$sScs12ContinuationV6finish8throwingyq_Sgn_tF", "finishes a stream", NULL)

/* A continuation that is resumed in its own closure does not suspend, so the hop after it gives nobody a chance. */
static void forget_last_hop(void) {
    cct_thread *thread = cct_thread_inside();
    if (thread && thread->strand) thread->strand->last_hop[0] = 0;
}

SWIFT_CALL cct_job *swift_continuation_init(void *context, size_t flags);

CCT_WEAK_REPLACEMENT SWIFT_CALL cct_job *swift_continuation_init(void *context, size_t flags) {
    cct_offer_switch();
    forget_last_hop();
    return CCT_ORIGINAL(swift_continuation_init)(context, flags);
}

/* An unoptimised program calls these in the runtime's library. Each takes eight words. */
#define CHECKED_CONTINUATION(name, symbol)                                                                             \
    SWIFT_ASYNC_CALL void name(void *a, SWIFT_CONTEXT cct_context *context, void *b, void *c, void *d, void *e,        \
                               void *f, void *g, void *h) __asm__(symbol);                                             \
    CCT_WEAK_REPLACEMENT SWIFT_ASYNC_CALL void name(void *a, SWIFT_CONTEXT cct_context *context, void *b, void *c,     \
                                                    void *d, void *e, void *f, void *g, void *h) {                     \
        __typeof__(name) *original = CCT_ORIGINAL_OF(name, symbol);                                                    \
        cct_offer_switch_before(context->resume_parent, context->parent);                                              \
        forget_last_hop();                                                                                             \
        return original(a, context, b, c, d, e, f, g, h);                                                              \
    }

CHECKED_CONTINUATION(cct_with_checked_continuation,
                     "$ss23withCheckedContinuation9isolation8function_xScA_pSgYi_SSyScCyxs5NeverOGXEtYalF")
CHECKED_CONTINUATION(cct_with_checked_throwing_continuation,
                     "$ss31withCheckedThrowingContinuation9isolation8function_xScA_pSgYi_SSyScCyxs5Error_pGXEtYaKlF")

/* Between a look at the flag and the handler's being in place is where a cancellation is often lost. */
// NOLINTBEGIN(bugprone-macro-parentheses): they are lists
#define BEFORE(result, name, symbol, parameters, arguments)                                                            \
    SWIFT_CALL result name parameters __asm__(symbol);                                                                 \
    CCT_WEAK_REPLACEMENT SWIFT_CALL result name parameters {                                                           \
        cct_offer_switch();                                                                                            \
        return CCT_ORIGINAL_OF(name, symbol) arguments;                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

BEFORE(bool, cct_is_cancelled, "swift_task_isCancelled", (void *task), (task))
BEFORE(bool, cct_is_current_task_cancelled, "$sScTss5NeverORszABRs_rlE11isCancelledSbvgZ", (void), ())
BEFORE(bool, cct_is_unsafe_task_cancelled, "$sSct11isCancelledSbvg", (SWIFT_SELF void *self), (self))
BEFORE(void, cct_check_cancellation, "$sScTss5NeverORszABRs_rlE17checkCancellationyyKFZ",
       (SWIFT_SELF void *self, __attribute__((swift_error_result)) void **error), (self, error))
BEFORE(void *, cct_add_cancellation_handler, "swift_task_addCancellationHandler", (void *code, void *captures),
       (code, captures))
BEFORE(void, cct_remove_cancellation_handler, "swift_task_removeCancellationHandler", (void *record), (record))
