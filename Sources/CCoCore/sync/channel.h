#pragma once

#include "sync/source.h"

cco_channel *cco_channel_retain(cco_channel *channel);

/* See sync/source.h. */
cco_sign_up_place cco_channel_place(cco_channel *channel, cco_case_kind kind);
bool cco_channel_is_ready(cco_channel *channel, cco_case_kind kind, cco_waiter *self);
cco_status cco_channel_attempt(const cco_case *what, cco_aftermath *after);
