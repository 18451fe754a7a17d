/* XCTest, and the parts of Foundation's Thread and RunLoop that its waiter needs. Nothing here needs XCTest linked.
 *
 * `fulfillment(of:)` starts a thread, which keeps its waiter in that thread's dictionary and runs the RunLoop until it
 * is stopped. Inside a run the thread is a block, with a Thread object of its own, and the RunLoop is a plain wait. */
#include "clocks.h"
#include "queues.h"
#include "tasks.h"

#include <dlfcn.h>

/* In CoTesting/Tasks/XCTestFailures.swift. A String is two words. */
void *cct_make_thread_object(void);
SWIFT_CALL bool cct_fail_run(uint64_t text, void *text_object, uint64_t file, void *file_object, intptr_t line);

#define DETACH_THREAD "$s10Foundation6ThreadC09detachNewB0yyyyYbcFZ"
#define CURRENT_THREAD "$s10Foundation6ThreadC7currentACvgZ"
#define IS_MAIN_THREAD "$s10Foundation6ThreadC06isMainB0SbvgZ"
#define RUN_LOOP "$s10Foundation7RunLoopC3run4mode6beforeSbAC4ModeV_0A10Essentials4DateVtF"
#define STOP_LOOP "$s10Foundation7RunLoopC5_stopyyF"
#define RECORD_FAILURE "$s6XCTest0A7CaseRunC13recordFailure15withDescription6inFile6atLine8expectedySS_SSSgSiSbtF"
#define TEST_RUN_CLASS "$s6XCTest0A7CaseRunCMa"

typedef SWIFT_CALL void (*swift_function)(SWIFT_SELF void *captures);

SWIFT_CALL void cct_detach_thread(swift_function body, void *captures, SWIFT_SELF void *class) __asm__(DETACH_THREAD);
SWIFT_CALL void *cct_thread_current(SWIFT_SELF void *class) __asm__(CURRENT_THREAD);
SWIFT_CALL bool cct_is_main_thread(SWIFT_SELF void *class) __asm__(IS_MAIN_THREAD);
SWIFT_CALL bool cct_run_loop(uint64_t mode, void *mode_object, double date, SWIFT_SELF void *loop) __asm__(RUN_LOOP);
SWIFT_CALL void cct_stop_loop(SWIFT_SELF void *loop) __asm__(STOP_LOOP);

static cct_thread *xctests_thread(const void *caller) {
    return cct_origin_of(caller) == CCT_IN_XCTEST ? cct_thread_inside() : NULL;
}

typedef struct {
    swift_function body;
    void *captures; /* retained */
} closure;

static void call_closure(void *context) {
    closure work = *(closure *)context;
    free(context);
    work.body(work.captures);
    swift_release(work.captures);
}

CCT_WEAK_REPLACEMENT SWIFT_CALL void cct_detach_thread(swift_function body, void *captures, SWIFT_SELF void *class) {
    if (!xctests_thread(CCT_CALLER)) return CCT_ORIGINAL_OF(cct_detach_thread, DETACH_THREAD)(body, captures, class);
    closure *work = CCT_NEW(closure, body, swift_retain(captures));
    cct_queue_async(dispatch_get_global_queue(0, 0), false, call_closure, work);
}

CCT_WEAK_REPLACEMENT SWIFT_CALL void *cct_thread_current(SWIFT_SELF void *class) {
    cct_thread *thread = xctests_thread(CCT_CALLER);
    if (!thread) {
        cct_note_interest_in_thread(CCT_CALLER);
        return CCT_ORIGINAL_OF(cct_thread_current, CURRENT_THREAD)(class);
    }
    cct_credit_step(thread);
    if (!thread->strand->thread_object) thread->strand->thread_object = cct_make_thread_object();
    return swift_retain(thread->strand->thread_object);
}

CCT_WEAK_REPLACEMENT SWIFT_CALL bool cct_is_main_thread(SWIFT_SELF void *class) {
    return cct_is_on_main_queue() || CCT_ORIGINAL_OF(cct_is_main_thread, IS_MAIN_THREAD)(class);
}

/* All of a run's waiters share one RunLoop. Each looks at its own expectations when it wakes. */
CCT_WEAK_REPLACEMENT SWIFT_CALL bool cct_run_loop(uint64_t mode, void *mode_object, double date,
                                                  SWIFT_SELF void *loop) {
    cct_thread *thread = xctests_thread(CCT_CALLER);
    if (!thread) return CCT_ORIGINAL_OF(cct_run_loop, RUN_LOOP)(mode, mode_object, date, loop);
    int64_t left = (int64_t)(date * CCO_SECOND) - thread->run->clock.now; /* a Date counts from where a run starts */
    /* On the main thread a RunLoop serves the main queue. */
    bool is_main = thread == thread->run->main_thread;
    if (is_main) thread->run->main_thread = NULL;
    cct_waiter waiter;
    cct_waiter_enlist(&waiter, loop);
    cct_waiter_sleep(&waiter, left > 0 ? left : 1, "an XCTest expectation", false);
    while (is_main && thread->run->main_thread) cct_offer_pause();
    if (is_main) thread->run->main_thread = thread;
    return true;
}

CCT_WEAK_REPLACEMENT SWIFT_CALL void cct_stop_loop(SWIFT_SELF void *loop) {
    if (!cct_wake(loop, true)) CCT_ORIGINAL_OF(cct_stop_loop, STOP_LOOP)(loop);
}

typedef SWIFT_CALL void (*failure_recorder)(uint64_t text, void *text_object, uint64_t file, void *file_object,
                                            intptr_t line, bool was_expected, SWIFT_SELF void *test_run);
static failure_recorder record_really;

SWIFT_CALL static void record_failure(uint64_t text, void *text_object, uint64_t file, void *file_object, intptr_t line,
                                      bool was_expected, SWIFT_SELF void *test_run) {
    if (cct_is_inside() && cct_fail_run(text, text_object, file, file_object, line)) return;
    record_really(text, text_object, file, file_object, line, was_expected, test_run);
}

/* An observer would hear of a failure only after it had failed the test, once for each run that repeats it. So the
 * method that records it is replaced in its class's table. */
static void replace_recorder(void) {
    enum {
        SIZE_FIELD = 8,
        START_FIELD = 9
    }; /* of a class, in half-words: its size, and how much of that is before it */
    SWIFT_CALL void **(*find_class)(size_t request) = dlsym(RTLD_DEFAULT, TEST_RUN_CLASS);
    record_really = dlsym(RTLD_DEFAULT, RECORD_FAILURE);
    if (!find_class || !record_really) return;
    void **class = find_class(0);
    size_t words = (((uint32_t *)class)[SIZE_FIELD] - ((uint32_t *)class)[START_FIELD]) / sizeof *class;
    for (size_t i = 0; i < words; i++) {
        if (class[i] == (void *)record_really) class[i] = (void *)record_failure;
    }
}

void cct_catch_xctest_failures(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, replace_recorder);
}
