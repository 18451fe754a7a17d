/* cco_run: drives a runner in real time, and keeps the main queue served meanwhile. */
#include "base/dispatch.h"
#include "sched/descendants.h"
#include "sched/runner.h"
#include "task/drive.h"
#include "task/wait.h"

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
        looks = doorbell < 0 || (cco_loop_host_guest(loop, doorbell) != CCO_OK && cco_take_reason());
    }
    while (cco_runner_continues(&runner)) {
        cco_loop_collect(loop);
        if (loop->guest_has_work || looks) {
            loop->guest_has_work = false;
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
