/* Threads for work that blocks. They start on demand, take work in order, and exit when they have been idle a while. */
#include "base/base.h"
#include "host/sched.h"

#include <pthread.h>
#include <time.h>

enum {
    MOST_THREADS = 64, /* enough that a few stuck calls hold up nothing; each costs a stack */
    IDLE_SECONDS = 2
};

typedef struct job {
    STAILQ_ENTRY(job) link;
    cco_action work;
    void *context;
} job;

typedef struct {
    pthread_cond_t has_work;
    STAILQ_HEAD(, job) jobs;
    size_t queued;
    size_t threads;
    size_t busy;
} lane;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the lanes */
static lane lanes[CCO_LANES];

static bool await_job(lane *own) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += IDLE_SECONDS;
    while (own->queued == 0 && pthread_cond_timedwait(&own->has_work, &lock, &limit) == 0) continue;
    return own->queued > 0;
}

static void *serve(void *context) {
    lane *own = context;
    pthread_mutex_lock(&lock);
    while (own->queued > 0 || await_job(own)) {
        job *next = STAILQ_FIRST(&own->jobs);
        STAILQ_REMOVE_HEAD(&own->jobs, link);
        own->queued--;
        own->busy++;
        pthread_mutex_unlock(&lock);
        next->work(next->context);
        free(next);
        pthread_mutex_lock(&lock);
        own->busy--;
    }
    own->threads--;
    pthread_mutex_unlock(&lock);
    return NULL;
}

cco_status cco_blocking_submit(cco_lane which, cco_action work, void *context) {
    lane *own = &lanes[which];
    job *fresh = cco_checked(malloc(sizeof *fresh));
    *fresh = (job){.work = work, .context = context};
    pthread_mutex_lock(&lock);
    if (own->busy + own->queued >= own->threads && own->threads < MOST_THREADS &&
        cco_spawn_thread("cokit-blocking", serve, own) == CCO_OK) {
        own->threads++;
    }
    bool is_served = own->threads > 0;
    if (is_served) {
        if (own->queued == 0) STAILQ_INIT(&own->jobs);
        STAILQ_INSERT_TAIL(&own->jobs, fresh, link);
        own->queued++;
    }
    pthread_mutex_unlock(&lock);
    if (!is_served) {
        free(fresh);
        return CCO_OUT_OF_RESOURCES;
    }
    cco_take_reason(); /* one thread fewer is no failure */
    pthread_cond_signal(&own->has_work);
    return CCO_OK;
}
