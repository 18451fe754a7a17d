/* Children that outlive their parent. */
#include "claim/region.h"
#include "harness.h"

enum { DEPTH = 4000 };

static cco_region nest[DEPTH];
static cco_region orphans[DEPTH];

/* The cost of ending a region is the children that get a new parent, so this counts those instead of the time. */
TEST(nested_regions_that_each_leave_a_child_end_in_linear_time) {
    cco_region top;
    cco_region_init(&top, CCO_REGION_PLAIN, NULL);
    for (int i = 0; i < DEPTH; i++) {
        cco_region_init(&nest[i], CCO_REGION_PLAIN, NULL);
        cco_region_attach(&nest[i], i ? &nest[i - 1] : &top);
        cco_region_init(&orphans[i], CCO_REGION_PLAIN, NULL);
        cco_region_attach(&orphans[i], &nest[i]);
    }
    long passed_on = 0;
    for (int i = DEPTH - 1; i >= 0; i--) {
        cco_region *child;
        TAILQ_FOREACH (child, &nest[i].children, sibling) passed_on++;
        cco_region_dissolve(&nest[i]);
    }
    CHECK(passed_on <= 5L * DEPTH);

    cco_region_cancel(&top);
    for (int i = 0; i < DEPTH; i++) {
        cco_region *orphan = &orphans[i * 7 % DEPTH];
        CHECK(cco_region_is_cancelled(orphan));
        cco_region_dissolve(orphan);
    }
    CHECK(TAILQ_EMPTY(&top.children));
}
