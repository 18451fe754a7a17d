#include "harness.h"

typedef struct {
    cco_body body;
    void *argument;
} job;

typedef struct {
    cco_status status;
    const char *reason;
} verdict;

static cco_status call(void *body) {
    (*(void (**)(void))body)();
    return CCO_OK;
}

void run_as_coroutine(void (*body)(void)) { CHECK_OK(cco_run(call, (void *)&body)); }

static cco_coroutine *start(cco_scheduler *scheduler, size_t stack_size, cco_completion entry, void *context) {
    cco_launch_options options = {.entry = entry, .context = context, .site = {__FILE__, 0}, .stack_size = stack_size};
    cco_coroutine *coroutine = cco_coroutine_create(&options, NULL);
    cco_coroutine_retain(coroutine);
    cco_coroutine_start(coroutine, scheduler, CCO_START_LATER);
    return coroutine;
}

static void do_job(void *context, cco_status status) {
    job mine = *(job *)context;
    free(context);
    if (status == CCO_OK) status = mine.body(mine.argument);
    if (status != CCO_CANCELLED) CHECK_OK(status);
}

cco_coroutine *launch_on(cco_scheduler *scheduler, cco_body body, void *argument) {
    job *fresh = malloc(sizeof *fresh);
    CHECK(fresh);
    *fresh = (job){body, argument};
    return start(scheduler, 0, do_job, fresh);
}

void finish(cco_coroutine *coroutine) {
    CHECK_OK(cco_join(coroutine));
    cco_release(coroutine);
}

static void note_verdict(void *context, cco_status status) {
    *(verdict *)context = (verdict){status, cco_take_reason()};
}

cco_status try_to_start(cco_scheduler *scheduler, size_t stack_size, const char **reason) {
    verdict told = {CCO_FAILED, NULL};
    finish(start(scheduler, stack_size, note_verdict, &told));
    if (reason) *reason = told.reason;
    return told.status;
}

cco_status count_one(void *counter) {
    ++*(atomic_int *)counter;
    return CCO_OK;
}

cco_status count_when_cancelled(void *counter) {
    CHECK_STATUS(cco_delay(FOREVER), CCO_CANCELLED);
    CHECK(cco_is_cancelled());
    count_one(counter);
    return CCO_CANCELLED;
}

cco_status await_promise(void *promise) { return cco_await(promise, NULL); }
