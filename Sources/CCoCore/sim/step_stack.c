/* Steps that can be interrupted anywhere. To a step that is no wait: the coroutine or job that it runs stays running,
 * as it would on a thread that has lost its CPU. So all that the thread's record says of that run goes with it.
 *
 *   the driver's stack  ->  a step's stack  ->  a coroutine's  ->  a generator's
 *           ^-------------------- an interruption, from any of them -----'          */
#include "fiber/creation.h"
#include "sim/simulation.h"

struct cco_step_stack {
    cco_fiber *own;
    cco_fiber *top; /* where it goes on */
    cco_fiber *driver;
    cco_action action;
    void *context;
};

static _Thread_local cco_step_stack *entered;

/* Each side keeps what the thread knows of its run on its own stack while the other runs. */
static void switch_to(cco_fiber *to) {
    cco_thread *thread = cco_this_thread();
    cco_task_state *tasks = cco_tasks_of(thread);
    cco_outer_loop loop = {thread->loop, cco_loops_of(thread)->callbacks};
    int32_t budget = thread->budget, full_budget = tasks->full_budget;
    bool has_paused = tasks->has_paused;
    cco_coroutine *resubmitting = tasks->resubmitting;
    unsigned resume_depth = tasks->resume_depth;
    void *queue_at_resume = tasks->queue_at_resume;
    cco_fiber_suspend(thread, thread->fiber, to, CCO_OK);
    cco_loop_leave(loop);
    thread->budget = budget;
    tasks->full_budget = full_budget;
    tasks->has_paused = has_paused;
    tasks->resubmitting = resubmitting;
    tasks->resume_depth = resume_depth;
    tasks->queue_at_resume = queue_at_resume;
}

static cco_fiber_exit serve(cco_fiber *fiber) {
    for (cco_step_stack *self = entered;; switch_to(self->driver)) {
        self->action(self->context);
        self->top = fiber;
    }
    __builtin_unreachable();
}

cco_step_stack *cco_step_stack_create(void) {
    cco_thread *thread = cco_this_thread();
    cco_thread_prepare(thread);
    cco_fiber *fiber = cco_fiber_create(thread, CCO_THREAD_STACK_CLASS, serve);
    if (!fiber) cco_die("a simulation has no stack for its next step: %s", cco_take_reason());
    fiber->region = &cco_root_region;
    fiber->site = (cco_site){"co_explore", 0};
    cco_step_stack *self = cco_checked(malloc(sizeof *self));
    *self = (cco_step_stack){.own = fiber, .top = fiber};
    return self;
}

void cco_step_stack_destroy(cco_step_stack *stack) {
    cco_fiber_destroy(stack->own, cco_this_thread());
    free(stack);
}

void cco_step_stack_continue(cco_step_stack *stack) {
    stack->driver = cco_this_thread()->fiber;
    entered = stack;
    switch_to(stack->top);
}

void cco_step_stack_call(cco_step_stack *stack, cco_action action, void *context) {
    stack->action = action;
    stack->context = context;
    cco_step_stack_continue(stack);
}

/* Observers expect the runs on one thread to nest, so to them an interruption ends one and its return begins another.
 */
void cco_step_stack_interrupt(cco_step_stack *stack, cco_runnable *runnable) {
    cco_thread *thread = cco_this_thread();
    if (runnable) cco_event_report(thread, runnable->is_job ? CCO_EVENT_JOB_END : CCO_EVENT_YIELD, runnable);
    stack->top = thread->fiber;
    switch_to(stack->driver);
    if (!runnable) return;
    if (runnable->is_job) runnable->is_swifts = false; /* its Task may have gone by now */
    cco_event_report(thread, runnable->is_job ? CCO_EVENT_JOB_RUN : CCO_EVENT_RUN, runnable);
}

bool cco_step_is_confined(cco_runnable *runnable) {
    return !runnable->is_job && cco_coroutine_of(&runnable->waiter)->is_confined;
}

bool cco_step_is_in_engine(void) { return CCO_LOAD(cco_this_thread()->holding, relaxed) != NULL; }
