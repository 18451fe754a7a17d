/* Work that blocks. Each lane takes a thread for each piece of work, up to a limit, and starts the pieces in order.
 *
 * The library's own lanes must not be held up by calls that are stuck, such as reads of pipes that nobody writes to. So
 * while work waits in one, a further thread watches it. If nothing starts for a while, that excuses the lane's threads:
 * they no longer count towards the limit. */
#include "base/spin.h"
#include "host/sched.h"
#include "sched/threads.h"

#include <pthread.h>
#include <time.h>

#define STANDSTILL (50 * CCO_MILLISECOND) /* a guess: longer than a busy disk takes to end one of many calls */
enum { MOST_EXCUSED = 1024 };

typedef struct job {
    STAILQ_ENTRY(job) link;
    cco_action work;
    void *context;
} job;

typedef struct {
    STAILQ_HEAD(, job) jobs;
    size_t threads;
    size_t excused;
    uint64_t starts;
    bool is_watched;
} lane;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the lanes */
static lane lanes[CCO_LANES];

static bool drain(void *context) {
    lane *own = context;
    pthread_mutex_lock(&lock);
    for (job *next; (next = STAILQ_FIRST(&own->jobs));) {
        STAILQ_REMOVE_HEAD(&own->jobs, link);
        own->starts++;
        pthread_mutex_unlock(&lock);
        next->work(next->context);
        free(next);
        pthread_mutex_lock(&lock);
    }
    if (own->excused > --own->threads) own->excused = own->threads;
    pthread_mutex_unlock(&lock);
    return true;
}

static bool add_thread(lane *own) {
    if (own->threads >= CCO_MOST_EXTRA_THREADS + own->excused) return false;
    if (cco_threads_run("cokit-blocking", drain, own) != CCO_OK) return false;
    own->threads++;
    return true;
}

static bool watch(void *context) {
    lane *own = context;
    pthread_mutex_lock(&lock);
    while (!STAILQ_EMPTY(&own->jobs)) {
        uint64_t starts = own->starts;
        pthread_mutex_unlock(&lock);
        nanosleep(&(struct timespec){.tv_nsec = STANDSTILL}, NULL);
        pthread_mutex_lock(&lock);
        if (own->starts != starts || own->threads > MOST_EXCUSED) continue;
        own->excused = own->threads;
        for (job *next = STAILQ_FIRST(&own->jobs); next && add_thread(own);) next = STAILQ_NEXT(next, link);
    }
    own->is_watched = false;
    pthread_mutex_unlock(&lock);
    return true;
}

cco_status cco_blocking_submit(cco_lane which, cco_action work, void *context) {
    lane *own = &lanes[which];
    job *fresh = cco_checked(malloc(sizeof *fresh));
    *fresh = (job){.work = work, .context = context};
    pthread_mutex_lock(&lock);
    if (!add_thread(own) && own->threads > 0 && which != CCO_LANE_USER && !own->is_watched) {
        own->is_watched = cco_threads_run("cokit-blocking", watch, own) == CCO_OK;
    }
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
