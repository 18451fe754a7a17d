/* All that the engine knows of libdispatch, which need not be linked. */
#pragma once

#include "base/base.h"

/* Whether a suspension inside DispatchQueue.sync is refused. It costs 11 ns for each wait and each resume. */
#if defined(DEBUG) && DEBUG
#define CCO_CHECKS_QUEUE 1
#else
#define CCO_CHECKS_QUEUE 0
#endif

void *cco_dispatch_current_queue(void);
/* The current queue if it is the main queue or one that the program made, else NULL. */
void *cco_dispatch_own_queue(void);
void cco_dispatch_retain(void *queue);
void cco_dispatch_release(void *queue);
void cco_dispatch_submit(void *queue, cco_action work, void *context);

/* Whether the caller is the main thread, with the main queue its own to serve. */
bool cco_dispatch_can_serve_main(void);
/* A descriptor that turns readable when the main queue has work, or -1 if none is left. */
int cco_dispatch_main_doorbell(void);
void cco_dispatch_drain_main(void);
