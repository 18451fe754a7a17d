/* A channel's buffer: a queue of elements that grows as needed, so a large capacity costs nothing until it is used. */
#pragma once

#include "base/base.h"

typedef struct {
    char *storage;
    size_t room; /* 0 or a power of two */
    size_t head;
    size_t count;
} cco_ring;

CCO_HIDDEN CCO_ASIDE void cco_element_move_by_call(const cco_element *element, void *to, void *from);

CCO_INLINE void cco_element_move(const cco_element *element, void *to, void *from) {
    if (CCO_LIKELY(element->size == sizeof(void *) && !element->move)) {
        memcpy(to, from, sizeof(void *));
    } else if (element->size == 2 * sizeof(void *) && !element->move) {
        /* Word by word, as it was probably written: one wide load of two recent stores would stall. */
        memcpy(to, from, sizeof(void *));
        memcpy((void **)to + 1, (void **)from + 1, sizeof(void *));
    } else if (element->size) {
        cco_element_move_by_call(element, to, from);
    }
}

CCO_INLINE void *cco_ring_at(const cco_ring *ring, const cco_element *element, size_t index) {
    return ring->storage + ((ring->head + index) & (ring->room - 1)) * element->size;
}

CCO_HIDDEN CCO_ASIDE void cco_ring_grow(cco_ring *ring, const cco_element *element);
/* Destroys the elements and frees the storage. */
void cco_ring_clear(cco_ring *ring, const cco_element *element);

CCO_INLINE void cco_ring_push(cco_ring *ring, const cco_element *element, void *from) {
    if (CCO_UNLIKELY(ring->count == ring->room)) cco_ring_grow(ring, element);
    cco_element_move(element, cco_ring_at(ring, element, ring->count++), from);
}

CCO_INLINE void cco_ring_pop(cco_ring *ring, const cco_element *element, void *to) {
    void *oldest = cco_ring_at(ring, element, 0);
    ring->head++;
    ring->count--;
    cco_element_move(element, to, oldest);
}
