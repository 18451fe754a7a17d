#include "base/ring.h"

enum { FIRST_BYTES = 128 };

CCO_ASIDE void cco_element_move_by_call(const cco_element *element, void *to, void *from) {
    if (element->move) {
        element->move(element->type, to, from);
    } else {
        memcpy(to, from, element->size);
    }
}

CCO_ASIDE void cco_ring_grow(cco_ring *ring, const cco_element *element) {
    size_t room = ring->room ? 2 * ring->room : 2;
    while (element->size && room * element->size < FIRST_BYTES) room *= 2;
    size_t bytes = element->size ? room * element->size : element->alignment;
    char *storage = cco_checked(aligned_alloc(element->alignment, bytes));
    for (size_t i = 0; i < ring->count; i++) {
        cco_element_move(element, storage + i * element->size, cco_ring_at(ring, element, i));
    }
    free(ring->storage);
    *ring = (cco_ring){.storage = storage, .room = room, .count = ring->count};
}

void cco_ring_clear(cco_ring *ring, const cco_element *element) {
    for (size_t i = 0; element->destroy && i < ring->count; i++) {
        element->destroy(element->type, cco_ring_at(ring, element, i));
    }
    free(ring->storage);
    *ring = (cco_ring){0};
}
