#include "task/roster.h"

typedef struct {
    cco_roster roster;
    bool (*wanted)(cco_coroutine *coroutine, void *context);
    void *context;
} gathering;

static bool gather_one(cco_region *region, void *context) {
    gathering *search = context;
    if (region->kind != CCO_REGION_COROUTINE) return true;
    cco_coroutine *coroutine = CCO_CONTAINER(region, cco_coroutine, region);
    if (!search->wanted(coroutine, search->context)) return true;
    cco_roster *roster = &search->roster;
    if (roster->count == roster->capacity) {
        roster->capacity = roster->capacity ? 2 * roster->capacity : 16;
        roster->items = cco_checked(reallocarray(roster->items, roster->capacity, sizeof(cco_coroutine *)));
    }
    cco_coroutine_retain(coroutine);
    roster->items[roster->count++] = coroutine;
    return true;
}

cco_roster cco_roster_gather(cco_region *top, bool (*wanted)(cco_coroutine *coroutine, void *context), void *context) {
    gathering search = {.wanted = wanted, .context = context};
    cco_region_walk(top, gather_one, &search);
    return search.roster;
}

void cco_roster_free(cco_roster roster) {
    for (size_t i = 0; i < roster.count; i++) cco_release(roster.items[i]);
    free(roster.items);
}
