/* A Task takes a free actor without telling any executor, so two calls to one would be a single step. Compiled code
 * asks for every such hop through swift_task_switch, and this file replaces that.
 *
 * The hop itself is left to the runtime, and others may run before it, and after one that leaves an actor. So a Task
 * that goes from one actor to another holds the first until it has its place in the second's queue, as on real threads,
 * and Tasks reach an actor in the order in which they left the last.
 *
 * A Task that must change worlds goes to an executor called the gate, which sends it to the one where it belongs. */
#include "originals.h"
#include "tasks.h"

/* An async frame between the Task's own and the runtime. */
typedef struct {
    cct_context caller;
    cct_executor target;
} hop_frame;

SWIFT_ASYNC_CALL void swift_task_switch(SWIFT_CONTEXT cct_context *context, cct_resume resume, void *identity,
                                        uintptr_t implementation);

void cct_review_absences(cct_run *run) {
    bool is_outside = run->tasks_away > 0;
    /* A thread of the run's that is blocked may be what holds the actor. */
    for (size_t i = 0; i < run->thread_count && is_outside; i++) is_outside = !run->threads[i]->is_suspended;
    cct_run_set_hold(run, &run->is_held_for_tasks, is_outside);
}

void cct_welcome_back(cct_run *run, cct_strand *strand) {
    run->tasks_away -= strand->is_away;
    strand->is_away = false;
}

static cct_context *push_frame(cct_context *context, cct_resume resume, cct_executor target) {
    hop_frame *frame = swift_task_alloc(sizeof *frame);
    *frame = (hop_frame){{context, (void *)resume}, target};
    return &frame->caller;
}

static hop_frame pop_frame(cct_context *context) {
    hop_frame frame = *(hop_frame *)context;
    swift_task_dealloc(context);
    return frame;
}

/* The program's own code is built as this file is. A shared library's is taken to be optimised. */
static bool is_unoptimised(cct_resume code) {
#ifdef __OPTIMIZE__
    (void)code;
    return false;
#else
    return cct_origin_of((void *)code) == CCT_IN_PROGRAM;
#endif
}

static void remember_hop(const cct_thread *thread, const cct_context *context) {
    uintptr_t hop[] = {(uintptr_t)context, (uintptr_t)context->resume_parent, thread->stretch};
    memcpy(thread->strand->last_hop, hop, sizeof hop);
}

/* Between two calls to one actor the compiler may drop the hop away, since nothing there needs it. What is left is the
 * same frame asking for the same actor twice. A frame on the actor asks again only after a callee has, or a wait;
 * but once callees are inlined the two cannot be told apart. */
static bool hops_again(const cct_thread *thread, const cct_context *context, cct_resume resume) {
    uintptr_t earlier[3];
    memcpy(earlier, thread->strand->last_hop, sizeof earlier);
    remember_hop(thread, context);
    return memcmp(earlier, thread->strand->last_hop, sizeof earlier) == 0 && is_unoptimised(resume);
}

static void note_arrival(const hop_frame *frame) {
    cct_thread *thread = cct_thread_inside();
    cct_job *task = swift_task_getCurrent();
    if (!thread || !cct_may_adopt(thread->run, task)) return;
    cct_credit_step(thread);
    cct_strand *strand = cct_adopt(thread->run, task);
    cct_welcome_back(thread->run, strand);
    if (strand == thread->strand) {
        thread->run->journal.current.stop.end = CCO_STEP_WAITS;
        thread->run->journal.current.stop.place.count = 0;
        remember_hop(thread, frame->caller.parent);
    }
    if (!frame->target.identity) cct_offer_switch_before(frame->caller.resume_parent, frame->caller.parent);
}

static SWIFT_ASYNC_CALL void arrive(SWIFT_CONTEXT cct_context *context) {
    hop_frame frame = pop_frame(context);
    note_arrival(&frame);
    return ((cct_resume)frame.caller.resume_parent)(frame.caller.parent);
}

static SWIFT_ASYNC_CALL void ask_again(SWIFT_CONTEXT cct_context *context) {
    hop_frame frame = pop_frame(context);
    return swift_task_switch(frame.caller.parent, frame.caller.resume_parent, frame.target.identity,
                             frame.target.implementation);
}

/* An executor is an object, whose first word is its class. */
static bool is_users_actor(cct_executor executor) {
    return executor.identity && executor.identity != cct_main_executor.identity &&
           *(const void **)executor.identity != cct_exchange_class;
}

typedef enum { DIRECT, WATCHED, BY_SHARED_THREADS, BY_GATE, ONLY_TO_GATE } route;

/* On an actor, a call to that same actor is no chance for anyone else. Off any, other threads could always come in. */
static route prepare_own_hop(cct_thread *thread, cct_job *task, const cct_context *context, cct_resume resume,
                             cct_executor target, bool changes) {
    cct_run *run = thread->run;
    cct_credit_step(thread);
    cct_strand *strand = cct_adopt(run, task);
    bool has_step = strand == thread->strand; /* not so in co_await's Task, or in one that was started immediately */
    if (run->phase == CCT_CLOSING && (has_step || changes)) return BY_GATE;
    if (strand->last_hop[2] == 0 && !strand->name) {
        const char *name = swift_task_getCurrentTaskName();
        if (name) strand->name = cct_checked(strdup(name));
    }
    bool is_again = has_step && hops_again(thread, context, resume);
    if (target.identity && !changes) return is_again ? BY_SHARED_THREADS : DIRECT;
    if (target.identity || !changes) cct_offer_switch_before(resume, context);
    thread->knows_its_thread &= !changes;
    if (!changes || (target.identity && *(const void **)target.identity == cct_exchange_class)) return DIRECT;
    if (has_step) {
        run->journal.current.stop.end = CCO_STEP_COULD_GO_ON; /* should it be queued */
        cct_async_backtrace(resume, context, &run->journal.current.stop.place);
    }
    if (is_users_actor(target) && !strand->is_away) {
        strand->is_away = true;
        run->tasks_away++;
    }
    return WATCHED;
}

static route prepare_hop(const cct_context *context, cct_resume resume, cct_executor target) {
    cct_job *task = swift_task_getCurrent();
    if (!task) return DIRECT;
    cct_thread *thread = cct_run_driven() ? cct_current_thread : NULL;
    bool is_own = thread && cct_may_adopt(thread->run, task);
    uint32_t owner = is_own ? 0 : cct_owner_of(task);
    bool has_home = owner != 0 && owner < CCT_SPARED;
    if (!thread && !has_home) return DIRECT;
    bool changes = swift_task_getCurrentExecutor().identity != target.identity;
    if (is_own) return prepare_own_hop(thread, task, context, resume, target, changes);
    if (has_home) return changes ? BY_GATE : DIRECT;
    /* A visitor goes from the gate back to the real threads, which is where it asked to go. */
    return changes && !target.identity && cct_is_visitor(thread) ? ONLY_TO_GATE : DIRECT;
}

CCT_WEAK_REPLACEMENT SWIFT_ASYNC_CALL void swift_task_switch(SWIFT_CONTEXT cct_context *context, cct_resume resume,
                                                             void *identity, uintptr_t implementation) {
    __typeof__(swift_task_switch) *original = CCT_ORIGINAL(swift_task_switch);
    cct_executor target = {identity, implementation};
    route way = prepare_hop(context, resume, target);
    if (way != DIRECT && way != ONLY_TO_GATE) {
        context = push_frame(context, resume, target);
        resume = way == WATCHED ? arrive : ask_again;
    }
    if (way == BY_SHARED_THREADS) target = (cct_executor){NULL, 0};
    if (way == BY_GATE || way == ONLY_TO_GATE) target = cct_gate;
    return original(context, resume, target.identity, target.implementation);
}
