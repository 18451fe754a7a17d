/* Select and descriptors for C. A cco_choice hides a cco_case, whose layout is the engine's to change. */
#include "api/api.h"

enum { CASES_ON_STACK = 8 };

static cco_choice hide(cco_case what) {
    _Static_assert(sizeof what <= sizeof(cco_choice), "cco_choice is too small");
    cco_choice choice = {{0}};
    memcpy(&choice, &what, sizeof what);
    return choice;
}

cco_choice cco_on_receive(cco_channel *channel, void *element) {
    return hide((cco_case){.kind = CCO_CASE_RECEIVE, .source = channel, .slot = element});
}

cco_choice cco_on_send(cco_channel *channel, void *element) {
    return hide((cco_case){.kind = CCO_CASE_SEND, .source = channel, .slot = element});
}

cco_choice cco_on_settled(cco_promise *promise) {
    return hide((cco_case){.kind = CCO_CASE_LATCH, .source = cco_promise_latch(promise)});
}

cco_choice cco_on_end(cco_coroutine *coroutine) {
    return hide((cco_case){.kind = CCO_CASE_LATCH, .source = cco_coroutine_ended(coroutine)});
}

cco_choice cco_after(int64_t nanoseconds) {
    return hide((cco_case){.kind = CCO_CASE_AFTER, .nanoseconds = nanoseconds});
}

cco_status cco_choose(const cco_choice *choices, size_t count, size_t *chosen) {
    cco_case few[CASES_ON_STACK] = {{0}};
    cco_case *cases = count <= CASES_ON_STACK ? few : cco_checked(reallocarray(NULL, count, sizeof *cases));
    for (size_t i = 0; i < count; i++) memcpy(&cases[i], &choices[i], sizeof *cases);
    cco_status status = cco_select(cases, count, chosen);
    if (cases != few) free(cases);
    return status;
}

cco_status cco_wait_readable(int descriptor) { return cco_wait_descriptor(descriptor, CCO_READ); }

cco_status cco_wait_writable(int descriptor) { return cco_wait_descriptor(descriptor, CCO_WRITE); }
