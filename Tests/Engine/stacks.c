/* Guards, overflow, and the fallback to mprotect. */
#include "harness.h"

#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile size_t frame_size;

static cco_status descend(void *depth) {
    volatile char *frame = alloca(frame_size);
    frame[0] = 0;
    if (--*(long *)depth > 0) descend(depth);
    return frame[0];
}

static void overflow_in_a_coroutine(void) { finish(cco_launch("bottomless", descend, &(long){INT64_MAX})); }

static void overflow_under_run(void) { run_as_coroutine(overflow_in_a_coroutine); }

static void overflow_on_the_pool(void) {
    cco_launch("bottomless", descend, &(long){INT64_MAX});
    pause();
}

static void overflow_in_a_generator(void) { cco_next(cco_sequence(descend, &(long){INT64_MAX}), &(void *){NULL}); }

TEST(overflow_names_the_coroutine_and_its_size_even_with_large_frames) {
    void (*overflows[])(void) = {overflow_under_run, overflow_on_the_pool, overflow_in_a_generator};
    for (frame_size = 60; frame_size <= 60000; frame_size *= 1000) {
        for (size_t i = 0; i < COUNT(overflows); i++) {
            outcome result = in_child_process(overflows[i]);
            CHECK_EQUAL(result.status, 128 + SIGABRT);
            CHECK_CONTAINS(result.errors, i < 2 ? "overflow in coroutine \"bottomless\"" : "overflow in generator");
            CHECK_CONTAINS(result.errors, "1024 KiB");
        }
    }
}

COROUTINE_TEST(nearly_all_of_a_stack_can_be_used) {
    frame_size = 50000;
    CHECK_OK(descend(&(long){20}));
}

static void touch_a_forbidden_page(void) {
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void fault(void) { run_as_coroutine(touch_a_forbidden_page); }

static void fault_with_a_handler(void) {
    signal(SIGSEGV, _exit);
    fault();
}

TEST(other_faults_go_to_whoever_had_them_before) {
    outcome result = in_child_process(fault);
    CHECK_EQUAL(result.status, 128 + SIGSEGV);
    CHECK(!strstr(result.errors, "overflow"));
    CHECK_EQUAL(in_child_process(fault_with_a_handler).status, SIGSEGV);
}

static cco_status yield_once(void *unused) { return cco_yield(unused); }

static long mapping_limit(void) {
    char text[32];
    FILE *file = fopen("/proc/sys/vm/max_map_count", "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(text, NULL, 10);
}

/* With guards that cost no mapping there is no such limit. */
TEST(running_out_of_mappings_for_guards_is_an_error_that_passes) {
    static cco_generator *generators[40000];
    if (mapping_limit() >= 2 * (long)COUNT(generators)) skip("vm.max_map_count is too high to reach");
    size_t count = 0;
    cco_status status = CCO_OK;
    while (status == CCO_OK && count < COUNT(generators)) {
        generators[count] = cco_sequence(yield_once, NULL);
        status = cco_next(generators[count++], &(void *){NULL});
    }
    if (status != CCO_OK || is_forced("mprotect")) {
        CHECK_STATUS(status, CCO_OUT_OF_RESOURCES);
        CHECK_CONTAINS(cco_take_reason(), "vm.max_map_count");
        CHECK(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    }
    while (count > 0) cco_generator_release(generators[--count]);
    atomic_int runs = 0;
    CHECK_OK(cco_run(count_one, &runs));
}
