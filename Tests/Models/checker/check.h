/* A model checker for C that was compiled with -fsanitize=thread and linked with this instead of the sanitizer.
 *
 * It runs a scenario's threads in every order, with every value that memory.h lets a load return. It fails on a data
 * race, a failed assertion, a crash, or a state from which the scenario cannot end. A scenario must keep its state in
 * static variables or on its stacks, because only those are saved and restored. */
#pragma once

#include <stdbool.h>

enum { CHECK_THREADS = 4 };

typedef struct {
    const char *name;
    void (*set_up)(void);   /* spawns the threads */
    void (*conclude)(void); /* may be NULL; runs whenever all threads have returned */
} check_scenario;

/* Each model defines this. The last has no name. */
extern const check_scenario check_scenarios[];
/* A hook, called before that thread runs. */
void check_will_run(int thread);

/* ---- While setting up ---- */

/* Returns the thread's number, counted from 0. */
int check_spawn(void (*main)(void *), void *argument);
/* A stack with no thread of its own. Returns its number, which for a thread's own stack is check_stack_of(thread). */
int check_create_stack(void (*main)(void *), void *argument);
int check_stack_of(int thread);
/* Promises that this spin lock is only ever waited for, never tried. Its old values are then not kept. */
void check_declare_lock(void *lock);
/* Takes an atomic out of the search: each access gets its newest value, and orders nothing. */
void check_ignore(void *atomic);

/* ---- In a thread ---- */

/* The calling thread continues on another stack. */
void check_switch_stack(int number);
/* Explores each of 0 ... count - 1. */
int check_choose(int count);
/* Ends a turn of a waiting loop that changed nothing. The turn is undone, and tried again when others have moved. */
_Noreturn void check_retry(void);
/* Lets other threads run, so that a later check_retry undoes nothing before this. */
void check_pause(void);
/* Ends the calling thread, as returning does. */
_Noreturn void check_exit(void);
/* The scenario has reached its goal, although some threads have not returned. */
_Noreturn void check_succeed(void);
/* The heavy half of an asymmetric fence. The light half is atomic_signal_fence. */
void check_membarrier(void);

#define CHECK_AWAIT(condition)                                                                                         \
    do {                                                                                                               \
        check_pause();                                                                                                 \
        if (!(condition)) check_retry();                                                                               \
    } while (0)
