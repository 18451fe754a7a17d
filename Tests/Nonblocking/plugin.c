/* Loaded by dlopen, where the C library's own functions come first. */
#include <cco_nonblocking.h>

static cco_status set(void *flag) {
    *(bool *)flag = true;
    return CCO_OK;
}

static cco_status enter(void *flag) { return cco_nonblocking(set, flag); }

int check_refusal(void) {
    bool has_run = false;
    return cco_run(enter, &has_run) == CCO_MISUSE && !has_run ? 0 : 1;
}
