#include "base/timer_heap.h"
#include "harness.h"

/* Few distinct times, so that ties are common; enough timers that the heap grows and shrinks. */
TEST(timers_leave_the_heap_by_time_and_then_by_arrival) {
    static cco_heap_place places[3000];
    static bool is_removed[COUNT(places)];
    cco_timer_heap heap = {0};
    srandom(1);
    for (size_t i = 0; i < COUNT(places); i++) {
        cco_heap_add(&heap, &places[i], random() % 50);
        size_t victim = (size_t)random() % (i + 1);
        if (i % 3 != 0 || is_removed[victim]) continue;
        cco_heap_remove(&heap, &places[victim]);
        is_removed[victim] = true;
    }
    for (cco_heap_node last = {-1, places}; heap.count > 0;) {
        cco_heap_node next = heap.nodes[0];
        CHECK(next.due > last.due || (next.due == last.due && next.place > last.place));
        CHECK(!is_removed[next.place - places]);
        is_removed[next.place - places] = true;
        cco_heap_remove(&heap, next.place);
        last = next;
    }
    for (size_t i = 0; i < COUNT(places); i++) CHECK(is_removed[i]);
    CHECK(heap.room < 100);
    free(heap.nodes);
}
