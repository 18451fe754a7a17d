/* The trace's writer: it turns the tracks' records into the events of Chrome's Trace Event Format, and stores those in
 * files that are whole JSON whenever the program may be killed. All of this is for one caller at a time. */
#pragma once

#include "debug/track.h"
#include "host/debug.h"

/* ---- trace_file.c ---- */

enum { CCO_TRACE_BUFFER_SIZE = 256 << 10 }; /* more than the longest event */

struct cco_trace {
    LIST_ENTRY(cco_trace) link;
    bool is_parents; /* it was begun before a fork, and this is the child */
    int descriptor;
    int failure;  /* the first errno; nothing more is written after one */
    off_t stored; /* the end of the events in the file */
    off_t tail;   /* where its closing brackets are */
    size_t buffered;
    char buffer[CCO_TRACE_BUFFER_SIZE];
};

typedef LIST_HEAD(cco_traces, cco_trace) cco_traces;

cco_trace *cco_trace_file_open(const char *path, int *failure);
/* `event` starts with its comma. */
void cco_trace_file_append(cco_trace *file, const char *event, size_t length);
void cco_trace_file_flush(cco_trace *file);
/* Returns its `failure`. */
int cco_trace_file_close(cco_trace *file);

/* ---- slices.c ---- */

typedef struct {
    cco_traces files; /* each gets every event */
    pid_t process;
    int64_t start; /* what the files call time 0 */
} cco_trace_output;

/* Writes what the track has recorded so far. */
void cco_slices_write(const cco_trace_output *output, cco_track *track);
/* Ends the slices that are under way, and begins each anew, so that a file can join or leave here. */
void cco_slices_cut(const cco_trace_output *output, cco_track *track);
/* Forgets what is left of an earlier trace. */
void cco_slices_discard(cco_track *track);
