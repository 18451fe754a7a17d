/* A client waits for each answer, and asking the kernel every time whether its socket is blocking, and what its time
 * limit is, would cost more than a thread's wait does. So a socket that has been found blocking is presumed to stay so.
 *
 * The presumption is dropped when this program sets a mode on any socket, since duplicates share their modes, or closes
 * that one. But a mode can change unseen: in another process, or by a number's passing to another file in fclose or
 * dup2. So a presumption holds only for the first moments of a wait, after which the kernel is asked. A wrong one makes
 * one call slow, as if its thread had had no CPU for that long, and never makes it hang. */
#pragma once

#include "call.h"

#pragma GCC visibility push(hidden)

/* If the socket is presumed to be blocking, gives the call the limit of that presumption and returns true. */
bool ccn_presume(ccn_call *call, int number);
/* For a read that has found nothing: gives the call its limit, or returns false if the socket is non-blocking. */
bool ccn_prepare_to_receive(ccn_call *call, int number);
/* Once the limit of a call that `is_presuming` has passed: the same, by asking. */
bool ccn_stop_presuming(ccn_call *call, int number);

/* Its SO_RCVLOWAT, which is asked for only in a program that has set one. */
int ccn_low_water_mark(int number);

/* These are safe in a signal handler. */
void ccn_forget_socket(int number);
void ccn_forget_all_sockets(void);
void ccn_note_low_water_mark(void);

#pragma GCC visibility pop
