/* Whose code made a call, and from where. */
#pragma once

#include "cco_testing.h"

typedef enum {
    CCT_ELSEWHERE,
    CCT_IN_PROGRAM, /* or in a library that was built with it */
    CCT_IN_FOUNDATION,
    CCT_IN_DISPATCH,
    CCT_IN_SWIFT_DISPATCH,
    CCT_IN_XCTEST
} cct_origin;

/* Before main. */
void cct_map_program(void);
/* Of code, or of static data. */
cct_origin cct_origin_of(const void *address);

#define CCT_CALLER __builtin_return_address(0)
/* Whether the call that returns to `caller` is the program's, directly or through a thin wrapper such as NSLock. Only
 * then may it be a place to switch: what other libraries lock depends on their caches, and so on earlier runs. */
bool cct_is_programs_call(const void *caller);

/* The calls that led here, on this stack. */
void cct_backtrace(cco_place *place);

/* Swift's Dispatch module keeps no frame pointers, so a backtrace ends there with this: the code that called the
 * module, as cct_is_programs_call last found it by the slow way. It goes with the stack. */
extern _Thread_local uintptr_t cct_caller_of_dispatch;
