/* Stacks come from slabs, one mapping each, through a small cache on each thread.
 *
 *   | guard | stack + one page | guard | stack + one page | ...
 *
 * The extra page, and a few cache lines taken off the top, keep the stacks' hot ends out of each other's cache sets.
 * Free stacks keep their pages for a moment, so that the next wave finds them warm; then they are given back. */
#include "fiber/stack.h"
#include "base/spin.h"
#include "base/thread.h"
#include "fiber/guard.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef __GLIBC__
#error "CoKit needs glibc. musl is not supported."
#endif

enum {
    SLAB_CLASS = 26, /* 64 default stacks */
    MOST_IN_SLAB = 64,
    LARGEST_CLASS = 40,
    MOST_WARM = 32768,   /* beyond this many free stacks, an empty slab is unmapped at once and not by the trim */
    WORTH_TRIMMING = 32, /* fewer warm stacks than this do not justify waking a thread */
    LARGE_BURST = 512,   /* a guess; fewer coroutines leave too little on the heap to be worth a walk over all of it */
};

typedef struct cco_slab cco_slab;
typedef TAILQ_HEAD(cco_slabs, cco_slab) cco_slabs;

struct cco_slab {
    TAILQ_ENTRY(cco_slab) link; /* pool_lock; listed while it has a free stack */
    uint64_t free;              /* pool_lock; a bit for each stack */
    uint64_t warm;              /* pool_lock; the free ones that have pages */
    char *base;
    size_t stride;
    unsigned heavy_guards; /* see guard.h */
    uint8_t count;
    uint8_t size_class;
};

static cco_spin pool_lock;
static cco_slabs with_room[LARGEST_CLASS + 1]; /* pool_lock; slabs with warm stacks come first */
static long warm_count;                        /* pool_lock */
static int readers;                            /* pool_lock; see cco_stacks_keep_mapped */
static bool trim_is_due;                       /* pool_lock */

static uint64_t all_stacks(const cco_slab *slab) { return UINT64_MAX >> (64 - slab->count); }

static cco_slabs *list_for(uint8_t size_class) {
    cco_slabs *list = &with_room[size_class];
    if (!list->tqh_last) TAILQ_INIT(list);
    return list;
}

static cco_slab *map_slab(uint8_t size_class) {
    size_t stride = CCO_GUARD_SIZE + ((size_t)1 << size_class) + (size_t)getpagesize();
    unsigned count = size_class >= SLAB_CLASS ? 1 : 1U << (SLAB_CLASS - size_class);
    if (count > MOST_IN_SLAB) count = MOST_IN_SLAB;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    char *base = mmap(NULL, stride * count, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (base == MAP_FAILED) {
        cco_refuse(CCO_OUT_OF_RESOURCES, "no memory could be mapped for a stack; see ulimit -v, vm.max_map_count and, "
                                         "after mlockall, ulimit -l");
        return NULL;
    }
    madvise(base, stride * count, MADV_NOHUGEPAGE); /* one touched page must not cost 2 MiB */
    unsigned heavy_guards;
    if (!cco_guards_install(base, stride, count, &heavy_guards)) {
        munmap(base, stride * count);
        return NULL;
    }
    cco_slab *slab = cco_checked(malloc(sizeof *slab));
    *slab = (cco_slab){
        .base = base, .stride = stride, .heavy_guards = heavy_guards, .count = count, .size_class = size_class};
    slab->free = all_stacks(slab);
    return slab;
}

static void unmap_slab(cco_slab *slab) {
    munmap(slab->base, slab->stride * slab->count);
    cco_guards_forget(slab->heavy_guards);
    free(slab);
}

/* pool_lock held. */
static cco_stack take_from(cco_slab *slab) {
    size_t index = __builtin_ctzll(slab->warm ? slab->warm : slab->free);
    if (slab->warm) warm_count--;
    slab->warm &= ~(UINT64_C(1) << index);
    slab->free &= ~(UINT64_C(1) << index);
    if (!slab->free) TAILQ_REMOVE(list_for(slab->size_class), slab, link);
    char *start = slab->base + index * slab->stride;
    return (cco_stack){start + CCO_GUARD_SIZE, start + slab->stride - index % 8 * 64, slab, slab->size_class};
}

/* Unlocks pool_lock. */
static void put_back_and_unlock(cco_slab *slab, uint64_t stacks, bool warm) {
    cco_slabs *list = list_for(slab->size_class);
    if (slab->free) TAILQ_REMOVE(list, slab, link);
    slab->free |= stacks;
    if (warm) {
        slab->warm |= stacks;
        warm_count++;
    }
    bool unmap = slab->free == all_stacks(slab) && (!warm || warm_count > MOST_WARM) && !readers;
    if (unmap) {
        warm_count -= __builtin_popcountll(slab->warm);
    } else if (slab->warm) {
        TAILQ_INSERT_HEAD(list, slab, link);
    } else {
        TAILQ_INSERT_TAIL(list, slab, link);
    }
    cco_spin_unlock(&pool_lock);
    if (unmap) unmap_slab(slab);
}

/* Takes one slab's warm stacks out of the pool while it gives their pages back. */
static bool trim_one_slab(uint8_t size_class) {
    cco_spin_lock(&pool_lock);
    cco_slab *slab = TAILQ_FIRST(list_for(size_class));
    while (slab && !slab->warm) slab = TAILQ_NEXT(slab, link);
    if (!slab) {
        cco_spin_unlock(&pool_lock);
        return false;
    }
    uint64_t taken = slab->warm;
    while (slab->warm) take_from(slab);
    cco_spin_unlock(&pool_lock);

    for (uint64_t left = taken; left; left &= left - 1) {
        char *start = slab->base + __builtin_ctzll(left) * slab->stride;
        madvise(start + CCO_GUARD_SIZE, slab->stride - CCO_GUARD_SIZE, MADV_DONTNEED);
    }
    cco_spin_lock(&pool_lock);
    put_back_and_unlock(slab, taken, false);
    return true;
}

/* Gives the pages of the free stacks back to the system. */
static void trim(void *unused) {
    (void)unused;
    cco_spin_lock(&pool_lock);
    trim_is_due = false;
    long slabs_left = warm_count; /* a bound, in case others keep freeing stacks */
    bool was_large_burst = warm_count >= LARGE_BURST;
    cco_spin_unlock(&pool_lock);
    for (int size_class = CCO_SMALLEST_STACK_CLASS; size_class <= LARGEST_CLASS; size_class++) {
        while (slabs_left > 0 && trim_one_slab(size_class)) slabs_left--;
    }
    /* For the burst's coroutine records. It takes every free page of the heap, which a busy program needs again. */
    if (was_large_burst) malloc_trim(0);
}

void cco_stacks_keep_mapped(int change) {
    cco_spin_lock(&pool_lock);
    readers += change;
    cco_spin_unlock(&pool_lock);
}

void cco_stack_return_to_pool(cco_stack stack) {
    cco_slab *slab = stack.slab;
    uint64_t bit = UINT64_C(1) << (size_t)(stack.bottom - slab->base) / slab->stride;
    cco_spin_lock(&pool_lock);
    bool starts_trim = !trim_is_due && (warm_count >= WORTH_TRIMMING || slab->size_class > CCO_DEFAULT_STACK_CLASS);
    if (starts_trim) trim_is_due = true;
    put_back_and_unlock(slab, bit, true);
    if (starts_trim) cco_stacks_trim_later(trim);
}

bool cco_stack_take_from_pool(uint8_t size_class, cco_stack *stack) {
    if (size_class > LARGEST_CLASS) {
        cco_refuse(CCO_OUT_OF_RESOURCES, "a stack cannot be larger than 1 TiB");
        return false;
    }
    cco_spin_lock(&pool_lock);
    cco_slab *slab = TAILQ_FIRST(list_for(size_class));
    if (!slab) {
        cco_spin_unlock(&pool_lock);
        slab = map_slab(size_class);
        if (!slab) return false;
        cco_spin_lock(&pool_lock);
        TAILQ_INSERT_TAIL(list_for(size_class), slab, link);
    }
    *stack = take_from(slab);
    cco_spin_unlock(&pool_lock);
    return true;
}
