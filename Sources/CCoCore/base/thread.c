#include "base/thread.h"
#include "base/spin.h"
#include "base/text.h"

#include <unistd.h>

__attribute__((used)) _Thread_local cco_thread *cco_thread_record;

static cco_spin records_lock;
static cco_thread *all_records;    /* records_lock */
static cco_thread *unused_records; /* records_lock */

/* A processor holds a load back behind a store whose address has the same low 12 bits. Every switch stores to a stack
 * and then loads from the record's start, which this puts where only a stack that is nearly 4 KiB deep reaches. */
enum { RECORD_ALIGNMENT = 4096 };

cco_thread *cco_thread_record_take(size_t size) {
    cco_spin_lock(&records_lock);
    cco_thread *thread = unused_records;
    if (thread) {
        unused_records = thread->next_unused;
    } else {
        thread = cco_allocate_zeroed(size, RECORD_ALIGNMENT);
        thread->number = all_records ? all_records->number + 1 : 1;
        thread->next = all_records;
        all_records = thread;
    }
    cco_spin_unlock(&records_lock);
    CCO_STORE(thread->tid, gettid(), relaxed);
    return thread;
}

void cco_thread_record_retire(cco_thread *thread) {
    cco_spin_lock(&records_lock);
    thread->next_unused = unused_records;
    unused_records = thread;
    cco_spin_unlock(&records_lock);
}

cco_thread *cco_thread_records(void) {
    cco_spin_lock(&records_lock);
    cco_thread *first = all_records;
    cco_spin_unlock(&records_lock);
    return first;
}

bool cco_thread_is_blocked(cco_thread *thread) {
    char text[128];
    cco_read_file(text, sizeof text, "/proc/self/task/%d/stat", CCO_LOAD(thread->tid, relaxed));
    const char *end_of_name = strrchr(text, ')');
    return !end_of_name || !cco_starts_with(end_of_name, ") R");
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
    return memset(cco_checked(malloc(size)), 0, size); /* calloc passes by the allocator's cache for the thread */
}

void cco_object_free(void *object) {
    cco_count_add(cco_this_thread(), CCO_COUNT_OBJECTS, -1);
    free(object);
}

double cco_random_fraction(void) {
    enum { STEPS = 1 << 30 };
    return (double)cco_random_below(cco_this_thread(), STEPS) / STEPS;
}
