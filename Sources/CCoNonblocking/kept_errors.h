/* A real call that has moved some bytes when its connection breaks returns their count, and the kernel keeps the error
 * for the next call. Ours is many tries, and a try that begins after the break uses that error up. The next read would
 * then see a clean end, and the next write raise SIGPIPE. So the error is kept here instead. */
#pragma once

#pragma GCC visibility push(hidden)

/* For a try that failed after earlier ones had moved bytes. It keeps only what the kernel would have. */
void ccn_keep_error(int number, int error);
/* The socket's kept error, once, or 0. */
int ccn_take_kept_error(int number);

#pragma GCC visibility pop
