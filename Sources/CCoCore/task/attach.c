/* Giving a thread its record when it first calls the engine, and emptying the record's caches when the thread exits. */
#include "base/clock.h"
#include "claim/region.h"
#include "fiber/creation.h"
#include "fiber/guard.h"
#include "task/wait.h"

#include <pthread.h>

typedef struct {
    cco_task_state layers;
    cco_fiber root;
} whole_record;

static pthread_key_t exit_key;

static void detach(void *record) {
    cco_thread *thread = record;
    cco_fibers_free_spares(thread);
    cco_spares_clear(&cco_tasks_of(thread)->spare_coroutines);
    cco_spares_clear(&cco_tasks_of(thread)->spare_jobs);
    cco_overflow_forget_thread();
    cco_thread_record = NULL;
    cco_thread_record_retire(thread);
}

static void create_exit_key(void) {
    if (pthread_key_create(&exit_key, detach) != 0) cco_die("no thread-specific key is left");
}

CCO_ASIDE cco_thread *cco_thread_attach(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);

    cco_thread *thread = cco_thread_record_take(sizeof(whole_record));
    whole_record *whole = (whole_record *)thread;
    whole->root = (cco_fiber){.region = &cco_root_region};
    thread->root = &whole->root;
    /* Atomic, since a thread that is seizing a loop from this record's last thread may still read it. */
    __atomic_store_n(&thread->fiber, thread->root, __ATOMIC_RELAXED);
    cco_tasks_of(thread)->full_budget = CCO_BUDGET;
    cco_fibers_of(thread)->prepared = false;
    cco_thread_watch_words(thread);
    thread->random = (uint64_t)cco_clock();
    pthread_setspecific(exit_key, thread);
    cco_thread_record = thread;
    return thread;
}
