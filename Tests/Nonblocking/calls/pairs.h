/* The two ends of a stream, of each kind. `ours` reads unless the test swaps them. */
#pragma once

#include "../harness.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

typedef enum { TCP, UNIX, PIPE, FIFO, TERMINAL, STREAM_KINDS } stream_kind;
enum { BIG = 1 << 20 }; /* more than any of them buffers */

extern int ours;
extern int theirs;
extern char big[BIG];

void open_pair(stream_kind kind);
void swap_pair(void);
void close_pair(void);
/* Writes to `ours` until it would block. */
void fill(void);
void set_time_limit(int number, int option, int milliseconds);

static inline bool is_partial(ssize_t count) { return count > 0 && count < BIG; }

/* For `later`. */
void send_hello(void);
void close_theirs(void);
