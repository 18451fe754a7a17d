#include "base/timer_heap.h"

enum { CHILDREN = 4, LEAST_ROOM = 64 };

CCO_INLINE bool precedes(cco_heap_node a, cco_heap_node b) {
    return CCO_LIKELY(a.due != b.due) ? a.due < b.due : a.place->sequence < b.place->sequence;
}

CCO_INLINE void put(cco_timer_heap *heap, size_t index, cco_heap_node node) {
    heap->nodes[index] = node;
    node.place->index = index;
}

/* The next two move a hole to where `node` belongs, and return its index. */

CCO_INLINE size_t rise(cco_timer_heap *heap, size_t hole, cco_heap_node node) {
    while (hole > 0 && precedes(node, heap->nodes[(hole - 1) / CHILDREN])) {
        put(heap, hole, heap->nodes[(hole - 1) / CHILDREN]);
        hole = (hole - 1) / CHILDREN;
    }
    return hole;
}

CCO_INLINE size_t sink(cco_timer_heap *heap, size_t hole, cco_heap_node node) {
    for (size_t first; (first = hole * CHILDREN + 1) < heap->count;) {
        size_t soonest = first;
        for (size_t child = first + 1; child < first + CHILDREN && child < heap->count; child++) {
            if (precedes(heap->nodes[child], heap->nodes[soonest])) soonest = child;
        }
        if (!precedes(heap->nodes[soonest], node)) break;
        put(heap, hole, heap->nodes[soonest]);
        hole = soonest;
    }
    return hole;
}

CCO_NOINLINE static void resize(cco_timer_heap *heap, size_t room) {
    heap->nodes = cco_checked(reallocarray(heap->nodes, room, sizeof *heap->nodes));
    heap->room = room;
}

void cco_heap_add(cco_timer_heap *heap, cco_heap_place *place, int64_t due) {
    if (CCO_UNLIKELY(heap->count == heap->room)) resize(heap, heap->room ? 2 * heap->room : LEAST_ROOM);
    place->sequence = heap->additions++;
    cco_heap_node node = {due, place};
    put(heap, rise(heap, heap->count++, node), node);
}

void cco_heap_remove(cco_timer_heap *heap, cco_heap_place *place) {
    cco_heap_node last = heap->nodes[--heap->count];
    if (last.place != place) put(heap, sink(heap, rise(heap, place->index, last), last), last);
    if (CCO_UNLIKELY(heap->room > LEAST_ROOM && heap->count < heap->room / 4)) resize(heap, heap->room / 2);
}
