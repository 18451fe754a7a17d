/* A program's globals outlive a run, so the Tasks that serve them must too.
 *
 *   Lasting: started by a lazy global's initializer, or by other lasting work. It is never cancelled. It joins
 * whichever run wakes it, or else runs on the real threads, and its sleeps are carried from one run to the next.
 *   Spared: any other Task that a run leaves waiting, with no timer. It may be a worker that a global started on first
 *   use. If a later run wakes it, it becomes lasting; if none does, it is cancelled when the search ends.
 *   Mortal: the body, and co_await's Tasks, which borrow from their callers. They are cancelled with all the rest. */
#include "survivors.h"
#include "dispatch.h"
#include "originals.h"
#include "tasks.h"

#include <pthread.h>

typedef struct kept_call {
    uintptr_t number;
    int64_t delay;
    cco_action action;
    void *context;
    bool has_real_timer;
    TAILQ_ENTRY(kept_call) link;
} kept_call;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static TAILQ_HEAD(, kept_call) kept = TAILQ_HEAD_INITIALIZER(kept);
static uintptr_t last_number;

void swift_once(int *state, cco_action initialize, void *context);

/* Nobody comes in between here, since only the first run would have those choices. */
CCT_WEAK_REPLACEMENT void swift_once(int *state, cco_action initialize, void *context) {
    cct_thread *thread = cct_current_thread;
    if (!thread || cct_is_visitor(thread)) return CCT_ORIGINAL(swift_once)(state, initialize, context);
    cct_run *run = thread->run;
    size_t strands = run->journal.strand_count;
    uint64_t stretch = thread->stretch;
    thread->initializers++;
    CCT_ORIGINAL(swift_once)(state, initialize, context);
    /* A coroutine that has waited in there is on another thread by now. */
    if (thread != cct_current_thread || thread->stretch != stretch) return;
    if (--thread->initializers == 0 && run->journal.strand_count > strands) cct_let_newborn_settle(thread);
}

void cct_keep_for_later(int64_t delay, cco_action action, void *context) {
    pthread_mutex_lock(&lock);
    kept_call *call = CCT_NEW(kept_call, .number = ++last_number, delay, action, context);
    TAILQ_INSERT_TAIL(&kept, call, link);
    pthread_mutex_unlock(&lock);
}

/* What such a call starts is lasting too. */
static void make_lasting_call(void *context) {
    kept_call call = *(kept_call *)context;
    free(context);
    cct_thread *thread = cct_current_thread;
    if (thread) thread->initializers++;
    call.action(call.context);
    if (thread) thread->initializers--;
}

static void set_lasting_alarm(cct_run *run, int64_t delay, cco_action action, void *context) {
    cct_alarm_set(run, delay, make_lasting_call, CCT_NEW(kept_call, .action = action, context));
}

void cct_call_after(int64_t delay, cco_action action, void *context) {
    cct_run *run = cct_run_of_thread;
    cct_thread *thread = cct_current_thread;
    if (thread) cct_credit_step(thread);
    if (!cct_starts_lasting_work()) {
        cct_alarm *alarm = cct_alarm_set(run, delay, action, context);
        if (alarm && thread) alarm->owner = thread->strand->root;
    } else if (run->phase < CCT_WINDING_UP) {
        set_lasting_alarm(run, delay, action, context);
    } else {
        cct_keep_for_later(delay, action, context);
    }
}

/* The one with that number, or for 0 the first. */
static kept_call *take_kept(uintptr_t number) {
    pthread_mutex_lock(&lock);
    kept_call *call = TAILQ_FIRST(&kept);
    while (call && number && call->number != number) call = TAILQ_NEXT(call, link);
    if (call) TAILQ_REMOVE(&kept, call, link);
    pthread_mutex_unlock(&lock);
    return call;
}

void cct_survivors_welcome(cct_run *run) {
    for (kept_call *call; !run->search->is_over && (call = take_kept(0)); free(call)) {
        set_lasting_alarm(run, call->delay, call->action, call->context);
    }
}

static void keep_lasting_alarms(cct_run *run) {
    for (cct_alarm *next = TAILQ_FIRST(&run->alarms); next;) {
        cct_alarm *alarm = next;
        next = TAILQ_NEXT(alarm, link);
        if (alarm->action != make_lasting_call) continue;
        kept_call *call = alarm->context;
        cct_keep_for_later(alarm->due - run->clock.now, call->action, call->context);
        cct_alarm_cancel(alarm);
        free(call);
    }
}

static void find_busy(cct_run *run) {
    for (cct_alarm *alarm = TAILQ_FIRST(&run->alarms); alarm; alarm = TAILQ_NEXT(alarm, link)) {
        if (alarm->owner) alarm->owner->is_busy = true;
    }
    for (size_t i = 0; i < run->ready_count; i++) run->ready[i].strand->root->is_busy = true;
    for (size_t i = 0; i < run->thread_count; i++) {
        if (run->threads[i]->is_suspended) run->threads[i]->strand->root->is_busy = true;
    }
}

/* A chore of its own, since a handler may block for good. */
static void cancel(void *context) {
    swift_task_cancel(context);
    swift_release(context);
}

void cct_survivors_select(cct_run *run) {
    cct_search *search = run->search;
    keep_lasting_alarms(run);
    find_busy(run);
    for (; search->is_over && search->spared_count > 0; search->spared_count--) {
        cct_job *task = search->spared[search->spared_count - 1];
        if (cct_owner_of(task) == CCT_SPARED) cct_adopt(run, task)->is_lasting = false;
        cct_submit_chore(run, swift_release, task);
    }
    for (size_t i = 0; i < run->journal.strand_count; i++) {
        cct_strand *strand = run->journal.strands[i];
        if (strand->kind != CCT_STRAND_TASK || !strand->object || strand->is_lasting) continue;
        strand->is_mortal |= strand->is_busy || search->is_over;
        if (strand->is_mortal && !cct_task_is_finished(strand->object)) {
            cct_submit_chore(run, cancel, swift_retain(strand->object));
        }
    }
}

void cct_survivors_mark(cct_run *run) {
    cct_search *search = run->search;
    for (size_t i = 0; i < run->journal.strand_count; i++) {
        cct_strand *strand = run->journal.strands[i];
        if (strand->kind != CCT_STRAND_TASK || !strand->object) continue;
        cct_job *task = strand->object;
        if (cct_task_is_finished(task) || (strand->is_mortal && !strand->is_lasting)) continue;
        task->owner = (uint64_t)(strand->is_lasting ? CCT_LASTING : CCT_SPARED) << 32;
        if (!strand->is_lasting) CCT_APPEND(search->spared, search->spared_count, swift_retain(task));
    }
}

static void make_real_call(void *number) {
    kept_call *call = take_kept((uintptr_t)number);
    if (call) make_lasting_call(call);
}

void cct_survivors_release(cct_search *search) {
    free(search->spared);
    pthread_mutex_lock(&lock);
    for (kept_call *call = TAILQ_FIRST(&kept); call; call = TAILQ_NEXT(call, link)) {
        if (call->has_real_timer) continue;
        call->has_real_timer = true;
        dispatch_after_f(dispatch_time(0, call->delay), dispatch_get_global_queue(0, 0), (void *)call->number,
                         make_real_call);
    }
    pthread_mutex_unlock(&lock);
}
