#pragma once

#include "../harness.h"

/* A library's whole conversation with a server at that port on loopback. It frees all that it made, and returns whether
 * it got the right answer. */
typedef bool (*conversation)(int port);

/* Puts a relay in between, which passes on only the first so many pieces from the server. At each such stage a silent
 * relay must end in the deadline, and one that hangs up in the library's own failure. Returns the number of stages. */
int check_every_stage(conversation talk, int server_port);

int number_from(const char *variable);

/* The same with a server of the test's own, on the same thread: `serve` gets each connection, inside a scope. */
int check_every_stage_against(conversation talk, void (*serve)(int connection));
