/* DispatchQueues. Work passes through its queue and then through each of that one's targets, first in, first out. Each
 * is a lock, which a concurrent queue shares unless the work is a barrier. Work that has them all is ready.
 *
 * Real threads may be using the same queue, as XCTest's do. So while a run's work is on it, the real one is suspended.
 */
#include "queues.h"
#include "tasks.h"

/* libdispatch publishes where a queue's fields are, for debuggers. */
extern const struct {
    uint16_t version, label[2], flags[2], serial_number[2], width[2], running[2], suspensions[2], target[2];
} dispatch_queue_offsets;

void dispatch_barrier_sync_f(void *queue, void *context, void (*function)(void *));
/* For a target that only its queues still refer to, on which dispatch_retain would trap. */
void *retain_again(void *object) __asm__("_os_object_retain_with_resurrect");

/* Kept only while the run is using the queue. */
typedef struct cct_queue {
    void *queue; /* retained */
    unsigned holders;
    bool is_held_alone;
    unsigned suspensions;
    unsigned pins; /* holders that have begun, for which the real queue is suspended */
    TAILQ_HEAD(, cct_queued) waiting;
    LIST_ENTRY(cct_queue) link;
} queue_state;

void *cct_queue_target(void *queue) { return *(void **)((char *)queue + dispatch_queue_offsets.target[0]); }

static bool is_serial(void *queue) { return *(uint16_t *)((char *)queue + dispatch_queue_offsets.width[0]) == 1; }

/* The main queue is the main actor's, and a global one lets everything through. */
static bool is_own(void *queue) { return queue != cco_dispatch_main_queue() && cct_queue_target(queue); }

bool cct_queue_leads_to(void *queue, void *other) {
    while (queue && queue != other) queue = cct_queue_target(queue);
    return queue != NULL;
}

bool cct_is_on_main_queue(void) {
    cct_thread *thread = cct_thread_inside();
    return thread && thread == thread->run->main_thread;
}

static queue_state *find(cct_run *run, void *queue) {
    queue_state *state = LIST_FIRST(&run->queues);
    while (state && state->queue != queue) state = LIST_NEXT(state, link);
    return state;
}

static queue_state *state_of(cct_run *run, void *queue) {
    queue_state *state = find(run, queue);
    if (state) return state;
    retain_again(queue);
    state = CCT_NEW(queue_state, .queue = queue);
    TAILQ_INIT(&state->waiting);
    LIST_INSERT_HEAD(&run->queues, state, link);
    return state;
}

static void discard(queue_state *state) {
    LIST_REMOVE(state, link);
    dispatch_release(state->queue);
    free(state);
}

static void run_block(void *context, void *unused);
static void join(cct_run *run, cct_queued *work, void *queue);

static void let_through(cct_run *run, queue_state *state) {
    for (cct_queued *work; state->suspensions == 0 && (work = TAILQ_FIRST(&state->waiting));) {
        bool is_alone = is_serial(state->queue) || (work->is_barrier && work->queue == state->queue);
        if (state->holders > 0 && (is_alone || state->is_held_alone)) return;
        TAILQ_REMOVE(&state->waiting, work, link);
        state->holders++;
        state->is_held_alone = is_alone;
        join(run, work, cct_queue_target(state->queue));
    }
    if (state->holders == 0 && state->suspensions == 0) discard(state);
}

static void join(cct_run *run, cct_queued *work, void *queue) {
    if (is_own(queue)) {
        queue_state *state = state_of(run, queue);
        TAILQ_INSERT_TAIL(&state->waiting, work, link);
        let_through(run, state);
    } else if (work->action) {
        cct_submit(run, work->strand, queue == cco_dispatch_main_queue(), false, run_block, work);
    } else {
        work->is_admitted = true;
        cct_wake(work, true);
    }
}

static void leave(cct_run *run, void *queue) {
    if (!is_own(queue)) return;
    leave(run, cct_queue_target(queue));
    queue_state *state = find(run, queue);
    state->holders--;
    let_through(run, state);
}

static void suspend_really(void *queue) { CCT_ORIGINAL(dispatch_suspend)(queue); }

/* All work on a queue passes through its last target, so that one is enough to keep real threads out. */
static void perform(cct_run *run, cct_queued *work, cco_action action, void *context) {
    void *last = work->queue;
    while (is_own(last) && is_own(cct_queue_target(last))) last = cct_queue_target(last);
    bool is_pinned = is_own(last) && cct_queue_target(last) != cco_dispatch_main_queue();
    queue_state *state = is_pinned ? find(run, last) : NULL;
    if (state && state->pins++ == 0) dispatch_barrier_sync_f(last, last, suspend_really);
    work->outer = work->strand->queued;
    work->strand->queued = work;
    action(context);
    work->strand->queued = work->outer;
    if (state && --state->pins == 0) CCT_ORIGINAL(dispatch_resume)(last);
    leave(run, work->queue);
}

static void call_with_locals(void *context, cco_status status) {
    (void)status;
    cct_queued *work = context;
    work->action(work->context);
}

/* Swift Testing finds its test through task-local values, so a block is given the driver's. */
static void call_block(void *context) {
    cct_search *search = cct_current_thread->run->search;
    void *task = search->driver;
    cco_task_locals *locals = NULL;
    if (search->shares_locals && cco_exchange_current_task(&task)) {
        locals = cco_task_locals_capture();
        cco_exchange_current_task(&task);
    }
    if (!locals) return call_with_locals(context, CCO_OK);
    cco_task_locals_call(locals, call_with_locals, context);
}

static void run_block(void *context, void *unused) {
    (void)unused;
    cct_queued *work = context;
    cct_thread *thread = cct_current_thread;
    thread->serves_queue = true;
    if (thread->run->phase == CCT_CLOSING && !work->strand->is_lasting) {
        leave(thread->run, work->queue);
    } else {
        perform(thread->run, work, call_block, work);
    }
    cct_end_watching(thread);
    free(work);
}

cct_strand *cct_queue_async(void *queue, bool is_barrier, cco_action action, void *context) {
    cct_run *run = cct_run_of_thread;
    cct_strand *strand = cct_add_strand(run, CCT_STRAND_BLOCK);
    if (cct_queue_target(queue)) strand->name = cct_checked(strdup(dispatch_queue_get_label(queue)));
    cct_backtrace(&strand->origin);
    join(run, CCT_NEW(cct_queued, .queue = queue, is_barrier, action, context, strand), queue);
    return strand; // NOLINT(clang-analyzer-unix.Malloc): run_block frees the work
}

static bool is_admitted(void *work) { return ((cct_queued *)work)->is_admitted; }

static void do_for_waiter(void *context) {
    cct_queued *request = context;
    request->action(request->context);
    request->is_admitted = true;
    cct_wake(request, true);
}

void cct_queue_sync(void *queue, bool is_barrier, cco_action action, void *context) {
    cct_thread *thread = cct_current_thread;
    cct_credit_step(thread);
    /* The strand that the thread began with is the same for as long as the call lasts. */
    cct_queued work = {queue, is_barrier, .strand = thread->work.strand ? thread->work.strand : thread->strand};
    if (cct_queue_leads_to(queue, cco_dispatch_main_queue())) { /* which runs it on the main thread, not the caller's */
        work.action = action;
        work.context = context;
        cct_queue_async(queue, is_barrier, do_for_waiter, &work);
        cct_wait_to_take(&work, is_admitted, CCT_NEVER, "the main queue", false);
        return;
    }
    join(thread->run, &work, queue);
    cct_wait_to_take(&work, is_admitted, CCT_NEVER, "a DispatchQueue", false);
    perform(thread->run, &work, action, context);
}

bool cct_queue_suspend(cct_run *run, void *queue) {
    if (is_own(queue)) state_of(run, queue)->suspensions++;
    return is_own(queue);
}

bool cct_queue_resume(cct_run *run, void *queue) {
    queue_state *state = find(run, queue);
    if (!state || state->suspensions == 0) return false;
    state->suspensions--;
    let_through(run, state);
    return true;
}

/* The work that is left is dropped, and a queue that the run suspended stays so. */
void cct_queues_clear(cct_run *run) {
    for (queue_state *next = LIST_FIRST(&run->queues); next;) {
        queue_state *state = next;
        next = LIST_NEXT(state, link);
        if (state->pins > 0) CCT_ORIGINAL(dispatch_resume)(state->queue);
        for (unsigned i = 0; i < state->suspensions; i++) suspend_really(state->queue);
        if (state->suspensions > 0) dispatch_retain(state->queue); /* releasing a suspended queue traps */
        discard(state);
    }
}
