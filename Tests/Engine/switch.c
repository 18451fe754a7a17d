/* What a switch must keep, and what unwinders see on a coroutine's stack. */
#include "base/thread.h"
#include "fiber/creation.h"
#include "harness.h"

#include <fenv.h>
#include <math.h>
#include <unwind.h>

#if defined(__x86_64__)
enum { REGISTERS = 6 }; /* rbx, rbp, r12 to r15 */
#else
enum { REGISTERS = 19 }; /* x19 to x29, d8 to d15 */
#endif

void switch_with_registers(cco_fiber *from, cco_fiber *to, uint64_t *registers, cco_fiber **running);

static void switch_and_check(cco_fiber *from, cco_fiber *to, uint64_t pattern) {
    uint64_t registers[REGISTERS];
    for (int i = 0; i < REGISTERS; i++) registers[i] = pattern + i;
    switch_with_registers(from, to, registers, &cco_this_thread()->fiber);
    for (int i = 0; i < REGISTERS; i++) CHECK_EQUAL(registers[i], pattern + i);
    CHECK(cco_this_thread()->fiber == from);
}

__attribute__((noreturn)) static cco_fiber_exit keep_switching_back(cco_fiber *fiber) {
    for (uint64_t round = 0;; round++) switch_and_check(fiber, cco_this_thread()->root, ~(round << 8 | 0xff));
}

TEST(every_callee_saved_register_survives_a_switch) {
    cco_thread *thread = cco_this_thread();
    cco_fiber *fiber = cco_fiber_create(thread, CCO_DEFAULT_STACK_CLASS, keep_switching_back);
    for (uint64_t round = 0; round < 3; round++) switch_and_check(thread->root, fiber, round << 8);
    cco_fiber_destroy(fiber, thread);
}

/* Asks both what the library says and what arithmetic does: on x86-64 those are two control words. */
static void check_rounding(int mode) {
    static volatile double quarters = 0.75;
    CHECK_EQUAL(fegetround(), mode);
    CHECK_EQUAL(lrint(quarters), mode == FE_TONEAREST || mode == FE_UPWARD);
    CHECK_EQUAL(lrint(-quarters), -(mode == FE_TONEAREST || mode == FE_DOWNWARD));
}

static cco_status keep_rounding(void *mode) {
    check_rounding(FE_TONEAREST);
    fesetround(*(int *)mode);
    while (cco_yield(NULL) == CCO_OK) check_rounding(*(int *)mode);
    return CCO_OK;
}

TEST(rounding_mode_stays_with_its_stack) {
    int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t pair = 0; pair < COUNT(modes) * COUNT(modes); pair++) {
        int ours = modes[pair / COUNT(modes)];
        fesetround(ours);
        cco_generator *generator = cco_sequence(keep_rounding, &modes[pair % COUNT(modes)]);
        for (int i = 0; i < 2; i++) {
            CHECK_OK(cco_next(generator, &(void *){NULL}));
            check_rounding(ours);
        }
        cco_generator_release(generator);
    }
}

COROUTINE_TEST(stack_is_aligned_as_the_abi_requires) {
    _Alignas(16) char local;
    char *volatile address = &local; /* or the compiler takes it on trust */
    CHECK_EQUAL((uintptr_t)address % 16, 0);
}

static _Unwind_Reason_Code note_function(struct _Unwind_Context *frame, void *outermost) {
    if (_Unwind_GetIP(frame)) *(uintptr_t *)outermost = _Unwind_GetRegionStart(frame);
    return _URC_NO_REASON;
}

static cco_status check_unwinding(void *unused) {
    (void)unused;
    uintptr_t outermost = 0;
    CHECK_EQUAL(_Unwind_Backtrace(note_function, &outermost), _URC_END_OF_STACK);
    CHECK_EQUAL(outermost, (uintptr_t)cco_fiber_base);
    return CCO_OK;
}

COROUTINE_TEST(unwinder_stops_at_the_base_of_a_coroutine_or_generator) {
    CHECK_OK(cco_pause());
    check_unwinding(NULL);
    cco_generator *generator = cco_sequence(check_unwinding, NULL);
    CHECK_STATUS(cco_next(generator, &(void *){NULL}), CCO_CLOSED);
    cco_generator_release(generator);
}

/* Exported, so that it has a name without libdw too, as under the emulator. */
cco_status frame_for_the_dump(void *promise) {
    CHECK_OK(cco_await(promise, NULL));
    return CCO_OK;
}

COROUTINE_TEST(dump_follows_a_parked_coroutines_frames_to_its_base) {
    cco_promise *promise = cco_promise_create();
    cco_coroutine *parked = cco_launch("sleeper", frame_for_the_dump, promise);
    CHECK_OK(cco_pause());
    char *dump = cco_dump();
    CHECK_CONTAINS(strstr(dump, "\"sleeper\""), "waiting on a promise");
    CHECK_CONTAINS(strstr(dump, "frame_for_the_dump"), "cco_fiber_base");
    free(dump);
    cco_promise_fulfill(promise, NULL);
    finish(parked);
    cco_promise_release(promise);
}
