/* What the reports for people have in common. */
#pragma once

#include "base/base.h"

#include <stdio.h>

/* Such as 10,000. */
void cco_write_count(size_t count, FILE *out);

typedef struct {
    char text[24];
} cco_duration_text;

/* In one unit, rounded down: 52 ms, or 4 min. */
cco_duration_text cco_duration_in_words(int64_t nanoseconds);

/* Prints on stderr without its lock, which the thread that a report is about may be holding. */
#define cco_say(...) dprintf(2, "CoKit: " __VA_ARGS__)

/* Starts a thread that takes no signal: those that the program blocks, to wait for them, must stay pending. */
cco_status cco_spawn_quiet_thread(const char *name, void *(*main)(void *));
