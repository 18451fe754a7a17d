#pragma once

/* From here on, a system call by the calling thread ends the process with SIGSYS. It may still write, exit, and read
 * the clock, which is a system call on some machines. */
void ban_system_calls(void);
