#include "core/thread.h"
#include "core/region.h"
#include "core/spin.h"
#include "fiber/overflow.h"
#include "fiber/swift_state.h"

#include <pthread.h>

__attribute__((used)) _Thread_local cco_thread *cco_thread_record;

static cco_spin records_lock;
static cco_thread *all_records;    /* records_lock */
static cco_thread *unused_records; /* records_lock */
static pthread_key_t exit_key;

static void detach(void *record) {
    cco_thread *thread = record;
    cco_stack_flush_cache(thread);
    while (thread->spare_coroutines) {
        cco_waiter *spare = thread->spare_coroutines;
        thread->spare_coroutines = spare->next;
        free(spare);
    }
    thread->spare_coroutine_count = 0;
    cco_overflow_forget_thread(thread);
    cco_thread_record = NULL;

    cco_spin_lock(&records_lock);
    thread->next_unused = unused_records;
    unused_records = thread;
    cco_spin_unlock(&records_lock);
}

static void create_exit_key(void) {
    if (pthread_key_create(&exit_key, detach) != 0) cco_die("no thread-specific key is left");
}

static void watch_words(cco_thread *thread) {
    static void *never_null = &never_null;
    bool needs_care = !thread->prepared || thread->swaps_by_calls || CCO_SANITIZED;
    for (int i = 0; i < CCO_SWIFT_WORDS; i++)
        thread->watched_words[i] = needs_care ? &never_null : thread->swift_words[i];
}

cco_thread *cco_thread_attach(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);

    cco_spin_lock(&records_lock);
    cco_thread *thread = unused_records;
    if (thread) {
        unused_records = thread->next_unused;
    } else {
        thread = cco_allocate_zeroed(sizeof *thread, CCO_CACHE_LINE);
        thread->number = all_records ? all_records->number + 1 : 1;
        thread->next = all_records;
        all_records = thread;
    }
    cco_spin_unlock(&records_lock);

    thread->root = (cco_fiber){.region = &cco_root_region};
    thread->fiber = &thread->root;
    thread->prepared = false;
    watch_words(thread);
    thread->random = (uint64_t)cco_clock();
    pthread_setspecific(exit_key, thread);
    cco_thread_record = thread;
    return thread;
}

void cco_thread_prepare_slowly(cco_thread *thread) {
    cco_overflow_watch_thread(thread);
    /* On a fiber, the words that the thread's own stack left behind were never saved. */
    if (thread->fiber == &thread->root) thread->prepared = cco_swift_locate_words(thread);
    watch_words(thread);
}

long cco_census(cco_count kind) {
    long total = 0;
    cco_spin_lock(&records_lock);
    for (cco_thread *thread = all_records; thread; thread = thread->next) {
        total += CCO_LOAD(thread->census[kind], relaxed);
    }
    cco_spin_unlock(&records_lock);
    return total;
}

void *cco_object_create(size_t size) {
    cco_count_add(cco_this_thread(), CCO_COUNT_OBJECTS, 1);
    return cco_checked(calloc(1, size));
}

void cco_object_free(void *object) {
    cco_count_add(cco_this_thread(), CCO_COUNT_OBJECTS, -1);
    free(object);
}
