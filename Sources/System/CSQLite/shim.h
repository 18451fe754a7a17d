#pragma once
#include <sqlite3.h>

/* SQLite takes a process-wide lock on every allocation, only to count it. This stops that if it is called before the
 * first connection opens, and is harmless after. Swift cannot call a variadic function itself. */
static inline void cokit_sqlite_stop_counting_memory(void) { (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }
