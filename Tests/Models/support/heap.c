/* The checker does not restore the real heap, so what the engine allocates comes from here, and is never reused. */
#include "stand_ins.h"

enum { HEAP_SIZE = 4608 };

void *cco_allocate_zeroed(size_t size, size_t alignment) {
    static _Alignas(CCO_CACHE_LINE) char heap[HEAP_SIZE];
    static size_t used;
    char *start = heap + used;
    used += (size + alignment - 1) / alignment * alignment;
    assert(used <= HEAP_SIZE);
    return start;
}

void *cco_object_create(size_t size) {
    enum { MOST_OBJECTS = 3, ROOM_FOR_EACH = 256 };
    static _Alignas(16) char objects[MOST_OBJECTS][ROOM_FOR_EACH];
    static int count;
    assert(count < MOST_OBJECTS && size <= ROOM_FOR_EACH);
    return objects[count++];
}
