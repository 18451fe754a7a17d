/* What outlives a run. */
#pragma once

#include "alarms.h"

/* An alarm for the calling code, which must be inside a run. The call must also work outside one. */
void cct_call_after(int64_t delay, cco_action action, void *context);
/* Leaves such a call to the next run, or to the real world if that is sooner. */
void cct_keep_for_later(int64_t delay, cco_action action, void *context);

/* As a run begins. */
void cct_survivors_welcome(cct_run *run);
/* As it winds up: cancels the Tasks that are not to survive. It may be repeated. */
void cct_survivors_select(cct_run *run);
/* As it ends: marks the rest, in the same moment in which other threads can no longer post to the run. */
void cct_survivors_mark(cct_run *run);
/* As a search ends. */
void cct_survivors_release(cct_search *search);
