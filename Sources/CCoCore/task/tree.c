#include "task/tree.h"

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
    CCO_MAKE_ROOM(roster->items, roster->count, roster->capacity);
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

/* A group's own region is passed over, since its body runs beside its members. */
static cco_region *around(cco_coroutine *coroutine, cco_region **locked) {
    if (!coroutine->group) return coroutine->called_from;
    cco_region *group = cco_group_region(coroutine->group);
    /* A generator that is released outside a coroutine cannot wait for its groups. This lock keeps it from leaving. */
    if (group->is_in_step && !*locked) cco_spin_lock(&(*locked = group)->lock);
    return group->parent;
}

bool cco_find_enclosing(bool (*visit)(cco_region *region, void *context), void *context) {
    cco_fiber *fiber = cco_this_thread()->fiber; /* NULL once the search has gone on to other stacks */
    cco_region *locked = NULL;
    cco_region *region = fiber->region;
    while (region && region != &cco_root_region && !visit(region, context)) {
        if (region->kind == CCO_REGION_GENERATOR) {
            /* Another stack's generator may be at a yield, and then has no consumer. */
            fiber = fiber ? fiber->consumer : NULL;
            region = fiber ? fiber->region : NULL;
        } else if (region->kind == CCO_REGION_COROUTINE) {
            fiber = NULL;
            region = locked ? NULL : around(CCO_CONTAINER(region, cco_coroutine, region), &locked);
        } else {
            region = region->parent;
        }
    }
    if (locked) cco_spin_unlock(&locked->lock);
    return region && region != &cco_root_region;
}
