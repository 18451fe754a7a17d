/* Stands in for a Swift runtime that keeps its current executor somewhere else. Link it with --wrap. */
#include <stdint.h>

typedef struct {
    void *identity;
    uintptr_t implementation;
} executor;

executor current_executor(void) __asm__("__wrap_swift_task_getCurrentExecutor");

executor current_executor(void) { return (executor){0}; }
