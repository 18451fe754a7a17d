/* Turns a track's records into the events of Chrome's Trace Event Format. For one caller at a time. */
#pragma once

#include "debug/trace_file.h"
#include "debug/track.h"

typedef struct {
    cco_traces files; /* each gets every event */
    pid_t process;
    uint64_t first_tick; /* time 0 */
    double nanoseconds_per_tick;
} cco_trace_output;

/* Writes what the track has recorded so far. */
void cco_slices_write(const cco_trace_output *output, cco_track *track);
/* Ends the slices that are under way, and begins each anew, so that a file can join or leave here. */
void cco_slices_cut(const cco_trace_output *output, cco_track *track);
/* Forgets what is left of an earlier trace. */
void cco_slices_discard(cco_track *track);
