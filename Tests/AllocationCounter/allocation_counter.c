/* glibc lets a program define the allocator's entry points. These count, then call glibc's own. */
#include "allocation_counter.h"

#include <errno.h>
#include <stddef.h>

static _Thread_local long count;

long allocation_count(void) { return count; }

#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t items, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

void *malloc(size_t size) {
    count++;
    return glibc_malloc(size);
}

void *calloc(size_t items, size_t size) {
    count++;
    return glibc_calloc(items, size);
}

void *realloc(void *block, size_t size) {
    count++;
    return glibc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    count++;
    return glibc_memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
}

#endif
