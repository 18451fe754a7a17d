/* Turns Swift's jobs into an exploration's steps. The replaced executors see a Task when it starts and when it wakes.
 */
#include "tasks.h"
#include "survivors.h"

cct_executor cct_main_executor, cct_gate;
const void *cct_exchange_class;

void cct_set_executors(cct_executor main, cct_executor gate, const void *exchange_class) {
    cct_main_executor = main;
    cct_gate = gate;
    cct_exchange_class = exchange_class;
}

static uint32_t mark_of(const cct_job *task) {
    return (uint32_t)(atomic_load_explicit(&task->owner, memory_order_relaxed) >> 32);
}

uint32_t cct_owner_of(const cct_job *task) {
    for (const cct_job *parent; (parent = cct_parent_of(task));) task = parent;
    return mark_of(task);
}

bool cct_may_adopt(const cct_run *run, const cct_job *task) {
    if (mark_of(task) == run->serial) return true;
    uint32_t owner = cct_owner_of(task);
    return owner == run->serial || (owner >= CCT_SPARED && run->phase != CCT_CLOSING);
}

/* A child is cancelled through its parent, and that of an `async let` lives in its parent's frame. So only a Task with
 * no parent is retained. */
cct_strand *cct_adopt(cct_run *run, cct_job *task) {
    uint32_t mark = mark_of(task);
    if (mark == run->serial) return run->journal.strands[(uint32_t)task->owner];
    cct_job *parent = cct_parent_of(task);
    cct_strand *root = parent ? cct_adopt(run, parent)->root : NULL;
    cct_strand *strand = cct_add_strand(run, CCT_STRAND_TASK);
    task->owner = (uint64_t)run->serial << 32 | strand->number;
    if (mark == 0) cct_backtrace(&strand->origin);
    if (root) {
        strand->root = root;
    } else {
        strand->object = swift_retain(task);
        strand->is_lasting |= mark >= CCT_SPARED;
    }
    return strand;
}

void cct_forget(cct_strand *strand) {
    cct_job *task = strand->object;
    strand->object = NULL;
    swift_release(task);
}

bool cct_is_visitor(const cct_thread *thread) {
    if (!thread || !thread->serves_queue) return false;
    cct_job *task = swift_task_getCurrent();
    return task && !cct_may_adopt(thread->run, task);
}

/* The mark in `queue_link` lasts until the Task is handed to an executor. */
static void begin_watching(cct_thread *thread, cct_job *task) {
    thread->watched = swift_retain(task);
    task->queue_link = thread;
}

/* If the Task has lost its mark it may be running elsewhere already, and its frames must be left alone. */
void cct_end_watching(cct_thread *thread) {
    cct_job *task = thread->watched;
    if (!task) return;
    thread->watched = NULL;
    cco_stop *stop = &thread->run->journal.current.stop;
    cct_strand *strand = thread->strand;
    bool is_finished = cct_task_is_finished(task);
    if (!is_finished && task->queue_link == thread && stop->place.count == 0) {
        cct_async_backtrace(task->resume, task->context, &stop->place);
    }
    if (is_finished) cct_forget(strand);
    swift_release(task);
    if (is_finished) *stop = (cco_stop){.end = CCO_STEP_ENDED};
}

/* The Task of an `async let` may be freed by its parent as soon as it has finished, whoever has retained it. */
void cct_before_interruption(cct_thread *thread) {
    cct_job *task = thread->watched;
    if (!task || !(task->flags & CCT_IS_ASYNC_LET) || task == swift_task_getCurrent()) return;
    thread->watched = NULL;
    swift_release(task);
}

void cct_credit_step(cct_thread *thread) {
    cct_run *run = thread->run;
    if (!thread->strand) return cct_pass_step_to(thread, cct_add_strand(run, CCT_STRAND_JOB));
    if (thread->immediates > 0 || (!thread->serves_queue && thread->strand->kind != CCT_STRAND_JOB)) return;
    cct_job *task = swift_task_getCurrent();
    if (!task || task == thread->watched || !cct_may_adopt(run, task)) return;
    cct_strand *strand = cct_adopt(run, task);
    if (strand == thread->strand) return;
    cct_end_watching(thread);
    cct_pass_step_to(thread, strand);
    run->journal.current.stop.end = CCO_STEP_WAITS;
    /* That of an `async let` could be freed by the next Task in the queue. */
    if (!(task->flags & CCT_IS_ASYNC_LET)) begin_watching(thread, task);
}

static bool is_actor_job(const cct_job *job) {
    return cct_kind_of(job) >= CCT_KIND_ACTOR_FIRST && cct_kind_of(job) <= CCT_KIND_ACTOR_LAST;
}

static void enqueue_on_main(void *job) { swift_task_enqueueMainExecutor(job); }

static void enqueue_anywhere(void *job) { swift_task_enqueueGlobal(job); }

/* In a run that is closing. */
static void set_aside(cct_strand *strand, cct_job *job, cct_destination destination) {
    if (!strand->root->is_lasting) return;
    cct_keep_for_later(0, destination == CCT_MAIN_ACTOR ? enqueue_on_main : enqueue_anywhere, job);
}

static void run_job(cct_job *job, cct_destination destination) {
    cct_thread *thread = cct_current_thread;
    cct_run *run = thread->run;
    cco_stop *stop = &run->journal.current.stop;
    if (cct_kind_of(job) == CCT_KIND_TASK) {
        cct_strand *strand = cct_adopt(run, job);
        if (run->phase == CCT_CLOSING) return set_aside(strand, job, destination);
        if (thread->strand != strand) cct_pass_step_to(thread, strand);
        if (destination == CCT_GATE) cct_run_note_escape(run, CCT_ESCAPE_EXECUTOR, NULL, &strand->last_step.stop.place);
        cct_welcome_back(run, strand);
        begin_watching(thread, job);
        stop->end = CCO_STEP_WAITS;
    } else if (is_actor_job(job)) {
        thread->serves_queue = true;
    } else if (cct_kind_of(job) == CCT_KIND_YIELD) {
        *stop = thread->strand->last_step.stop; /* this job only queues the Task that yielded */
        stop->end = CCO_STEP_COULD_GO_ON;
    }
    if (destination == CCT_GATE) {
        /* swift_job_run would let a Task that prefers an executor believe that it is on that one already. */
        swift_job_run_on_serial_and_task_executor(job, NULL, 0, NULL, 0);
    } else {
        cct_executor executor = destination == CCT_MAIN_ACTOR ? cct_main_executor : (cct_executor){NULL, 0};
        swift_job_run(job, executor.identity, executor.implementation);
    }
    cct_end_watching(thread);
}

void cct_run_main_job(void *job, void *unused) { (void)unused, run_job(job, CCT_MAIN_ACTOR); }

static void run_shared_job(void *job, void *unused) { (void)unused, run_job(job, CCT_SHARED_THREADS); }

static void run_gate_job(void *job, void *unused) { (void)unused, run_job(job, CCT_GATE); }

static const cco_job_body bodies[] = {
    [CCT_SHARED_THREADS] = run_shared_job, [CCT_MAIN_ACTOR] = cct_run_main_job, [CCT_GATE] = run_gate_job};

static void submit(cct_run *run, cct_strand *strand, cct_job *job, cct_destination destination) {
    cct_submit(run, strand, destination == CCT_MAIN_ACTOR, true, bodies[destination], job);
}

static bool enqueue_task(cct_run *run, cct_job *task, cct_destination destination) {
    cct_thread *thread = cct_current_thread;
    uint32_t owner = cct_owner_of(task);
    bool is_new = owner == 0 && run && !cct_parent_of(task) && !cct_task_has_started(task) && !cct_is_visitor(thread);
    if (is_new || (run && cct_may_adopt(run, task))) {
        cct_strand *strand = cct_adopt(run, task);
        if (thread && thread->watched == task) task->queue_link = thread;
        if (thread && thread->deed && !thread->deed->other) thread->deed->other = strand;
        submit(run, strand, task, destination);
        return true;
    }
    if (owner == 0 || owner >= CCT_SPARED) return false;
    cct_run *home = cct_run_lock(owner);
    /* Otherwise its run is over, and took what the Task may refer to with it; unless it has only just been spared. */
    if (!home) return cct_owner_of(task) < CCT_SPARED;
    cct_post(home, true, bodies[destination], task);
    cct_run_unlock();
    return true;
}

bool cct_enqueue(void *job, cct_destination destination) {
    cct_run *run = cct_run_driven();
    if (cct_kind_of(job) == CCT_KIND_TASK) return enqueue_task(run, job, destination);
    cct_thread *thread = cct_current_thread;
    if (!run || cct_is_visitor(thread)) return false;
    if (cct_kind_of(job) == CCT_KIND_YIELD && thread) {
        cct_credit_step(thread);
        run->journal.current.stop.end = CCO_STEP_PAUSED;
        submit(run, thread->strand, job, destination);
    } else {
        submit(run, cct_add_strand(run, CCT_STRAND_JOB), job, destination);
    }
    return true;
}

/* The job is a Task of the runtime's own that only wakes the sleeper, so it needs no step to itself. */
static void end_sleep(void *job) { swift_job_run(job, NULL, 0); }

void cct_enqueue_after(void *job, int64_t nanoseconds) { cct_call_after(nanoseconds, end_sleep, job); }

const cct_step *cct_run_last_step_if_stuck(cct_run *run, size_t number) {
    cct_strand *strand = run->journal.strands[number];
    bool is_unfinished =
        strand->kind == CCT_STRAND_TASK && strand->last_step.strand &&
        (strand->object ? !cct_task_is_finished(strand->object) : strand->last_step.stop.place.count > 0);
    return is_unfinished || strand->is_blocked ? &strand->last_step : NULL;
}
