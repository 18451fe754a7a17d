/* What each replaced call does inside a scope: `ccn_read` for `read`, and so on. They take the scope first. */
#pragma once

#include "call.h"

#define CCN_SUSPENDING_CALLS(X) CCO_LIBC_DESCRIPTOR_CALLS(X) CCO_LIBC_SLEEP_CALLS(X) CCO_LIBC_LOOKUP_CALLS(X)

#define CCN_UNWRAP(...) __VA_ARGS__
#define CCN_DECLARE(result, name, parameters, arguments)                                                               \
    __attribute__((visibility("hidden"))) result ccn_##name(ccn_scope *scope, CCN_UNWRAP parameters);
CCN_SUSPENDING_CALLS(CCN_DECLARE)
