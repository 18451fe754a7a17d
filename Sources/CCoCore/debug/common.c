#include "debug/common.h"

#include <inttypes.h>
#include <search.h>
#include <signal.h>

cco_short_text cco_duration_in_words(int64_t nanoseconds) {
    static const struct {
        int64_t length;
        const char *name;
    } units[] = {{3600 * CCO_SECOND, "h"}, {60 * CCO_SECOND, "min"}, {CCO_SECOND, "s"}, {CCO_MILLISECOND, "ms"}};
    size_t unit = 0;
    while (units[unit].length > CCO_MILLISECOND && nanoseconds < 2 * units[unit].length) unit++;
    cco_short_text words;
    snprintf(words.text, sizeof words.text, "%" PRId64 " %s", nanoseconds / units[unit].length, units[unit].name);
    return words;
}

cco_short_text cco_task_name(uint64_t task) {
    cco_short_text name = {"job"};
    if (task) snprintf(name.text, sizeof name.text, "Task %" PRIu64, task);
    return name;
}

cco_status cco_spawn_quiet_thread(const char *name, void *(*main)(void *)) {
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    cco_status status = cco_spawn_thread(name, NULL, main, NULL);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return status;
}

void *cco_thread_slot_find(_Atomic(cco_thread_slot *) *list, cco_thread *thread, size_t size) {
    cco_thread_slot *slot = atomic_load(list);
    while (slot && slot->thread != thread) slot = slot->next;
    if (slot) return slot;
    slot = cco_allocate_zeroed(size, CCO_CACHE_LINE);
    slot->thread = thread;
    while (!atomic_compare_exchange_weak(list, &slot->next, slot)) continue;
    return slot;
}

void *cco_intern(void **tree, const void *item, size_t size, int (*compare)(const void *, const void *)) {
    void **known = cco_checked(tsearch(item, tree, compare));
    if (*known == item) *known = memcpy(cco_checked(malloc(size)), item, size);
    return *known;
}
