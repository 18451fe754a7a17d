#include "sharing.h"

enum { TABLE_BITS = 13, TABLE_SIZE = 1 << TABLE_BITS };

_Thread_local shared_variables shared;
static _Thread_local variable table[TABLE_SIZE];
static _Thread_local int table_count;

static variable *find(void *address, bool is_atomic) {
    size_t slot = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS);
    for (; table[slot].address; slot = (slot + 1) % TABLE_SIZE) {
        if (table[slot].address == address && table[slot].is_atomic == is_atomic) return &table[slot];
    }
    if (++table_count > TABLE_SIZE / 2) search_give_up("too many variables");
    table[slot] = (variable){.address = address, .index = PRIVATE, .is_atomic = is_atomic};
    return &table[slot];
}

variable *sharing_note_use(void *address, bool is_atomic, int size, int thread, bool writes) {
    variable *used = find(address, is_atomic);
    if (used->index != PRIVATE || used->is_ignored) return used;
    if (writes && !used->is_written && !search_restores(address)) {
        search_give_up("a thread wrote to the heap or to a thread-local; see support/heap.c");
    }
    used->size = size;
    used->users |= 1 << thread;
    used->is_written |= writes;
    if (!used->is_written || used->users == 1 << thread) return used;
    used->index = is_atomic ? shared.atomic_count++ : shared.plain_count++;
    if (used->index == (is_atomic ? MOST_ATOMICS : MOST_PLAINS)) search_give_up("too many shared variables");
    if (is_atomic) shared.atomics[used->index] = used;
    shared.has_grown = true;
    return used;
}

void sharing_learn(bool *fact) {
    shared.has_grown |= !*fact;
    *fact = true;
}

void check_declare_lock(void *lock) { find(lock, true)->is_lock = true; }

void check_ignore(void *atomic) { find(atomic, true)->is_ignored = true; }
