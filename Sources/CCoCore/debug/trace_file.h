/* A trace's file, which is whole JSON whenever the program may be killed. */
#pragma once

#include "base/base.h"
#include "host/debug.h"

#include <sys/types.h>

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
