/* The search for a cycle of waits (task/dependency.c). Two actors ask each other. Exactly one must
 * be refused, and neither may reuse its frame while the other's search is still reading it. */
#include "support/stand_ins.h"
#include "task/coroutine.h"
#include "task/dependency.h"

static cco_coroutine *coroutines[2];
static cco_dependency frames[2];
static _Atomic int refusals;

/* ---- Stand-ins ---- */

void *reallocarray(void *ptr, size_t nmemb, size_t size) {
    static _Alignas(16) char chains[2][128];
    assert(!ptr && nmemb * size <= sizeof *chains);
    return chains[cco_this_thread()->number - 1];
}

void free(void *ptr) { (void)ptr; }

void cco_release(cco_coroutine *coroutine) { (void)coroutine; }

void cco_coroutine_write_label(cco_coroutine *coroutine, FILE *out) { (void)coroutine, (void)out; }

cco_status cco_refuse_with_text(cco_status status, char *reason) {
    (void)reason;
    return status;
}

/* ---- The scenario ---- */

static cco_coroutine *the_other(cco_dependency *dependency) { return coroutines[dependency == frames]; }

static void wait_for_the_other(void) {
    static const cco_dependency_kind kind = {.verb = "waits for", .blocker = the_other};
    cco_thread *thread = cco_this_thread();
    cco_dependency *frame = &frames[thread->number - 1];
    cco_dependency_begin(thread, frame, &kind);
    if (cco_dependency_check(frame) == CCO_DEADLOCK) atomic_fetch_add(&refusals, 1);
    CHECK_AWAIT(CCO_LOAD(refusals, relaxed) > 0);
    cco_dependency_end(thread, frame);
    frame->kind = NULL; /* as its next call would */
}

static void start(void *index) { cco_coroutine_resume(coroutines[(intptr_t)index]); }

static void closed_by_both(void) {
    check_ignore(&refusals);
    for (intptr_t i = 0; i < 2; i++) {
        model_spawn(start, (void *)i);
        coroutines[i] = model_coroutine(wait_for_the_other, NULL, NULL);
        coroutines[i]->mailbox = model_channel();
        check_declare_lock(&coroutines[i]->ended.lock.spin);
    }
}

static void conclude(void) { assert(refusals == 1); }

const check_scenario check_scenarios[] = {{"closed-by-both", closed_by_both, conclude}, {0}};
