#include "task/nesting.h"

/* A group's own region is passed over, since its body runs beside its members. */
static cco_region *around(cco_coroutine *coroutine, cco_region **locked) {
    if (!coroutine->group) return coroutine->called_from;
    cco_region *group = (cco_region *)coroutine->group;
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
