/* A descriptor as a case of a select; see sync/source.h. */
#pragma once

#include "sync/source.h"

CCO_INLINE bool cco_case_is_of_descriptor(const cco_case *what) {
    return what->kind == CCO_CASE_READABLE || what->kind == CCO_CASE_WRITABLE;
}

cco_sign_up_place cco_descriptor_place(const cco_case *what);
const char *cco_descriptor_wait_name(const cco_case *what);
cco_status cco_descriptor_try(const cco_case *what);
/* With the place's lock held, before signing up: has the loop report the descriptor once it is ready. */
cco_status cco_descriptor_arm(const cco_case *what, cco_loop *poller);

/* Around a wait: finds the loop whose epoll serves the calling coroutine, and keeps it polling. */
cco_status cco_poller_begin(cco_loop **poller);
void cco_poller_end(cco_loop *poller);
