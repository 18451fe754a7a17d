/* Counts calls to the allocator in the program that links it. */
#pragma once

/* How many blocks the calling thread has asked for. Stays 0 under a sanitizer, which brings its own allocator. */
long allocation_count(void);
