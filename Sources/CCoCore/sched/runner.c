#include "sched/runner.h"
#include "base/dispatch.h"
#include "loop/ownership.h"
#include "task/drive.h"
#include "task/tree.h"
#include "task/wait.h"

static cco_status admit(cco_scheduler *scheduler) {
    atomic_fetch_add_explicit(&((cco_runner *)scheduler)->admissions, 1, memory_order_release); /* after `home` */
    return CCO_OK;
}

/* Starts and wakes share one queue, which keeps them in order. */
static void submit(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    coroutine->ready.waiter.loop = &((cco_runner *)scheduler)->loop;
    if (!at_once) cco_loop_deliver(coroutine->ready.waiter.loop, cco_this_thread(), &coroutine->ready.waiter);
}

static void submit_job(cco_scheduler *scheduler, cco_job *job) {
    cco_loop_deliver(&((cco_runner *)scheduler)->loop, cco_this_thread(), &job->ready.waiter);
}

static void dismiss(cco_scheduler *scheduler, cco_loop *loop) {
    (void)loop;
    ((cco_runner *)scheduler)->dismissals++;
}

static bool lives_on(cco_coroutine *coroutine, void *scheduler) {
    return CCO_LOAD(coroutine->home, relaxed) == scheduler;
}

static void run_main(void *context, cco_status status) {
    cco_runner *runner = context;
    runner->status = status == CCO_OK ? cco_call_with_descendants(runner->body, runner->context) : status;
    runner->body_has_ended = true;
}

void cco_runner_begin(cco_runner *runner, cco_site site, cco_body body, void *context) {
    static const cco_scheduler_kind kind = {admit, submit, dismiss, submit_job, NULL};
    runner->scheduler = (cco_scheduler){&kind, runner};
    runner->body = body;
    runner->context = context;
    runner->body_has_ended = false;
    atomic_init(&runner->admissions, 0);
    runner->dismissals = runner->cancelled_up_to = 0;
    /* Before the mask, so that a deadline around the call reaches the body. */
    cco_coroutine *coroutine =
        cco_coroutine_create(&(cco_launch_options){.entry = run_main, .context = runner, .site = site}, NULL);
    cco_mask_enter(&runner->mask);
    cco_loop_init(&runner->loop);
    runner->loop.scheduler = &runner->scheduler;
    runner->outer = cco_loop_enter(&runner->loop);
    cco_coroutine_start(coroutine, &runner->scheduler, CCO_START_LATER);
}

void cco_runner_cancel_residents(cco_runner *runner, bool through_shields) {
    cco_roster roster = cco_roster_gather(&cco_root_region, lives_on, &runner->scheduler);
    for (size_t i = 0; i < roster.count; i++) {
        if (through_shields) {
            cco_queue claimed = {0};
            cco_region_mark(&roster.items[i]->region, true, &claimed);
            cco_wake_all(&claimed);
        } else {
            cco_cancel(roster.items[i]);
        }
    }
    cco_roster_free(roster);
}

bool cco_runner_continues(cco_runner *runner) {
    size_t admissions = CCO_LOAD(runner->admissions, acquire);
    if (admissions == runner->dismissals) return false;
    /* Once, and then for any that the cancelled ones have launched. Not each round: it walks the whole tree. */
    if (runner->body_has_ended && admissions != runner->cancelled_up_to) {
        runner->cancelled_up_to = admissions;
        cco_runner_cancel_residents(runner, false);
    }
    return true;
}

cco_status cco_runner_end(cco_runner *runner) {
    cco_loop_leave(runner->outer);
    cco_loop_destroy(&runner->loop);
    cco_mask_leave(&runner->mask);
    return runner->status;
}

/* Drives a runner in real time, and keeps the main queue served meanwhile. */
cco_status cco_run_at(cco_site site, cco_body body, void *context) {
    cco_thread *thread = cco_this_thread();
    if (thread->fiber->coroutine) {
        cco_status status = cco_may_suspend(thread);
        if (status == CCO_OK) status = cco_checkpoint();
        return status == CCO_OK ? cco_call_with_descendants(body, context) : status;
    }
    cco_runner runner;
    cco_loop *loop = &runner.loop;
    cco_runner_begin(&runner, site, body, context);
    bool looks = false; /* with no descriptor to spare, it serves the main queue by looking now and then */
    if (cco_dispatch_can_serve_main()) {
        int doorbell = cco_dispatch_main_doorbell();
        looks = doorbell < 0 || (cco_loop_watch_main_queue(loop, doorbell) != CCO_OK && cco_take_reason());
    }
    while (cco_runner_continues(&runner)) {
        cco_loop_collect(loop);
        if (loop->main_queue_has_work || looks) {
            loop->main_queue_has_work = false;
            cco_dispatch_drain_main();
        }
        if (!loop->ready.first && !cco_loop_spin(loop, NULL)) {
            cco_loop_sleep(loop, looks ? cco_clock() + CCO_MILLISECOND : CCO_NEVER);
        }
        cco_drive(loop, thread, CCO_TURNS, cco_choose_oldest);
    }
    return cco_runner_end(&runner);
}

cco_status cco_run(cco_body body, void *argument) { return cco_run_at((cco_site){"cco_run", 0}, body, argument); }
