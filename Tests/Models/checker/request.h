/* What a thread asks of the search, and what the checker's files ask of each other.
 *
 * The program's static variables are the state that is saved and restored. What must outlast that is _Thread_local. */
#pragma once

#include "check.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    OP_LOAD,
    OP_STORE,
    OP_EXCHANGE,
    OP_ADD,
    OP_COMPARE_EXCHANGE,
    OP_LIGHT_FENCE,
    OP_FULL_FENCE,
    OP_HEAVY_FENCE,
    OP_CHOOSE,
    OP_PAUSE,
    OP_RETRY,
    OP_SUCCEED,
    OP_EXIT
} operation;

/* It has no padding, since states are compared as bytes. */
typedef struct {
    operation operation;
    uint16_t size;
    uint8_t order;
    uint8_t failure_order;
    void *address;
    uint64_t operand;
    uint64_t expected;
    void *code; /* where it was made */
} request;

/* ---- threads.c ---- */

/* The thread whose code is running, or -1 for the checker's. */
extern _Thread_local int running_thread;

int thread_count(void);
/* Runs a new thread as far as its first request. */
void thread_start(int thread);
const request *thread_request(int thread);
/* Answers that request, and runs the thread as far as its next. */
void thread_answer(int thread, uint64_t answer);
/* In a thread: waits for the answer. */
uint64_t thread_ask(operation operation, void *address, int size, uint64_t operand, uint64_t expected, int order,
                    int failure_order, void *code);
bool stacks_contain(const void *address);
/* These copy the used part of each stack, and return the end of the copy. */
char *stacks_save(char *to);
const char *stacks_restore(const char *from);

/* ---- search.c ---- */

/* A number below `count`. The step is run again for each of the others. */
int search_choose(int count);
/* Whether that memory is part of the state. */
bool search_restores(const void *address);
/* Adds to the history that a failure prints. */
void search_note(int thread, const char *what, const void *address, uint64_t value, int age, const void *code);
_Noreturn void search_fail(const char *kind, const char *detail);
/* The scenario does not fit the checker, which says nothing about the code. */
_Noreturn void search_give_up(const char *why);
