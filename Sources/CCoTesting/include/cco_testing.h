/* CoTesting's half in C: what brings Swift's Tasks and the system's clocks inside an exploration. */
#pragma once

#include "cco_host.h"

CCO_HOST_BEGIN

/* A serial executor as Swift's runtime passes it. With no identity it stands for the shared threads. */
typedef struct {
    void *CCO_NULLABLE identity;
    uintptr_t implementation;
} cct_executor;

/* Call once, before there is a second thread. Jobs that `gate` is given must go to cct_enqueue_at_gate.
 * `exchange_class` is that of the actor on which co_await's Task waits between calls, which is no way out of a run. */
void cct_set_executors(cct_executor main, cct_executor gate, const void *exchange_class);
/* Call in a Task. Whether Tasks are laid out as task_layout.h says. */
bool cct_task_layout_is_known(void);

/* What one run keeps of Tasks, of clocks and of the world outside. It belongs to the thread that begins it. */
typedef struct cct_run cct_run;

/* Call it in a Task, whose task-local values detached Tasks are given if `shares_locals`. */
cct_run *cct_run_begin(cco_exploration *exploration, bool shares_locals);
/* Cancels the run's Tasks, and those that it starts from now on. */
void cct_run_cancel_tasks(cct_run *run);
/* From now on none of the run's Tasks is resumed. */
void cct_run_drop_tasks(cct_run *run);
void cct_run_end(cct_run *run);
bool cct_task_has_ended(const cco_strand *strand);

/* These return false, having done nothing, if the job is no exploration's. */
bool cct_enqueue(void *job, bool is_for_main_actor);
bool cct_enqueue_at_gate(void *job);
/* Whether the calling code is inside an exploration. Only then may it call the second. */
bool cct_is_inside(void);
void cct_enqueue_after(void *job, int64_t nanoseconds);

typedef enum {
    CCT_ESCAPE_QUEUE = 1 << 0,
    CCT_ESCAPE_THREAD = 1 << 1,
    CCT_ESCAPE_FILE = 1 << 2,
    CCT_ESCAPE_EXECUTOR = 1 << 3,
    CCT_ESCAPE_WAKE = 1 << 4,
    CCT_ESCAPE_DESCRIBED = 1 << 5
} cct_escape_kind;

/* The first time that a run left the simulation in one way. */
typedef struct {
    cct_escape_kind kind;
    char *CCO_NULLABLE subject; /* a queue's label, a file's path or the description */
    cco_place place;
} cct_escape;

/* NULL past the last. */
const cct_escape *CCO_NULLABLE cct_run_escape(cct_run *run, size_t index);
/* Whether something that escaped has yet to end. */
bool cct_run_has_outside_work(cct_run *run);

/* For escapes that the host hears of. Give the result to the second, on any thread. */
uint32_t cct_run_begin_outside_work(cct_run *run, const char *description);
void cct_run_end_outside_work(uint32_t serial);

/* Make one end of a Unix socket pair pass for a TCP socket that is connected, and for one that has been reset. */
void cct_disguise_socket(int socket);
void cct_reset_socket(int socket);

/* Where the file that holds `address` was loaded, and its path, which is empty for the program itself. */
const char *CCO_NULLABLE cct_file_of_code(uintptr_t address, uintptr_t *base);
/* The path of Swift's concurrency library. */
const char *CCO_NULLABLE cct_runtime_path(void);

CCO_HOST_END
