/* Calls that are made after some virtual time. */
#pragma once

#include "steps.h"

struct cct_alarm {
    cco_frame timer; /* first */
    cct_run *run;
    cco_action action;
    void *context;
    int64_t due;
    cct_strand *owner; /* the root of the strand that it keeps busy, if any; see survivors.c */
    bool has_rung;
    TAILQ_ENTRY(cct_alarm) link; /* in one of the run's two lists */
};

/* The call is made from the step in which the timer fires, and the alarm is freed just before. NULL for never. */
cct_alarm *cct_alarm_set(cct_run *run, int64_t delay, cco_action action, void *context);
void cct_alarm_cancel(cct_alarm *alarm);
/* After a timer has fired. */
void cct_alarms_act(cct_run *run);
