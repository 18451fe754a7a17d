#include "alarms.h"

/* A timer fires under a lock, so its call waits for cct_alarms_act. */
static void ring(cco_frame *timer) {
    cct_alarm *alarm = (cct_alarm *)timer;
    alarm->has_rung = true;
    TAILQ_REMOVE(&alarm->run->alarms, alarm, link);
    TAILQ_INSERT_TAIL(&alarm->run->rung_alarms, alarm, link);
}

cct_alarm *cct_alarm_set(cct_run *run, int64_t delay, cco_action action, void *context) {
    if (delay >= CCT_NEVER - run->clock.now) return NULL;
    cct_alarm *alarm = CCT_NEW(cct_alarm, .run = run, action, context, run->clock.now + (delay > 0 ? delay : 0));
    TAILQ_INSERT_TAIL(&run->alarms, alarm, link);
    cco_alarm_set(&alarm->timer, run->simulation, alarm->due, ring);
    return alarm;
}

void cct_alarm_cancel(cct_alarm *alarm) {
    if (alarm->has_rung) {
        TAILQ_REMOVE(&alarm->run->rung_alarms, alarm, link);
    } else {
        cco_alarm_stop(&alarm->timer);
        TAILQ_REMOVE(&alarm->run->alarms, alarm, link);
    }
    free(alarm);
}

void cct_alarms_act(cct_run *run) {
    for (cct_alarm *alarm; (alarm = TAILQ_FIRST(&run->rung_alarms));) {
        cco_action action = alarm->action; // NOLINT(clang-analyzer-unix.Malloc): it was unlinked before it was freed
        void *context = alarm->context;
        cct_alarm_cancel(alarm);
        action(context);
    }
}
