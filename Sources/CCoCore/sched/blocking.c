/* Work that blocks. Each lane takes a thread for each piece of work, up to a limit, and starts the pieces in order. */
#include "base/spin.h"
#include "host/sched.h"
#include "sched/threads.h"

#include <pthread.h>

typedef struct job {
    STAILQ_ENTRY(job) link;
    cco_action work;
    void *context;
} job;

typedef struct {
    STAILQ_HEAD(, job) jobs;
    size_t threads;
} lane;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the lanes */
static lane lanes[CCO_LANES];

static bool drain(void *context) {
    lane *own = context;
    pthread_mutex_lock(&lock);
    for (job *next; (next = STAILQ_FIRST(&own->jobs));) {
        STAILQ_REMOVE_HEAD(&own->jobs, link);
        pthread_mutex_unlock(&lock);
        next->work(next->context);
        free(next);
        pthread_mutex_lock(&lock);
    }
    own->threads--;
    pthread_mutex_unlock(&lock);
    return true;
}

cco_status cco_blocking_submit(cco_lane which, cco_action work, void *context) {
    lane *own = &lanes[which];
    job *fresh = cco_checked(malloc(sizeof *fresh));
    *fresh = (job){.work = work, .context = context};
    pthread_mutex_lock(&lock);
    if (own->threads < CCO_MOST_EXTRA_THREADS && cco_threads_run("cokit-blocking", drain, own) == CCO_OK)
        own->threads++;
    bool is_served = own->threads > 0;
    if (is_served) {
        if (STAILQ_EMPTY(&own->jobs)) STAILQ_INIT(&own->jobs);
        STAILQ_INSERT_TAIL(&own->jobs, fresh, link);
    }
    pthread_mutex_unlock(&lock);
    if (!is_served) {
        free(fresh);
        return CCO_OUT_OF_RESOURCES;
    }
    cco_take_reason(); /* one thread fewer is no failure */
    return CCO_OK;
}
