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

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, job) jobs = STAILQ_HEAD_INITIALIZER(jobs);
static size_t queued;
static size_t threads;
static size_t busy;

static bool await_job(void) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += IDLE_SECONDS;
    while (queued == 0 && pthread_cond_timedwait(&has_work, &lock, &limit) == 0) continue;
    return queued > 0;
}

static void *serve(void *unused) {
    pthread_mutex_lock(&lock);
    while (queued > 0 || await_job()) {
        job *next = STAILQ_FIRST(&jobs);
        STAILQ_REMOVE_HEAD(&jobs, link);
        queued--;
        busy++;
        pthread_mutex_unlock(&lock);
        next->work(next->context);
        free(next);
        pthread_mutex_lock(&lock);
        busy--;
    }
    threads--;
    pthread_mutex_unlock(&lock);
    return unused;
}

cco_status cco_blocking_submit(cco_action work, void *context) {
    job *fresh = cco_checked(malloc(sizeof *fresh));
    *fresh = (job){.work = work, .context = context};
    pthread_mutex_lock(&lock);
    if (busy + queued >= threads && threads < MOST_THREADS &&
        cco_spawn_thread("cokit-blocking", serve, NULL) == CCO_OK) {
        threads++;
    }
    bool is_served = threads > 0;
    if (is_served) {
        STAILQ_INSERT_TAIL(&jobs, fresh, link);
        queued++;
    }
    pthread_mutex_unlock(&lock);
    if (!is_served) {
        free(fresh);
        return CCO_OUT_OF_RESOURCES;
    }
    cco_take_reason(); /* one thread fewer is no failure */
    pthread_cond_signal(&has_work);
    return CCO_OK;
}
