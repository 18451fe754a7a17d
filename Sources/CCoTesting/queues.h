/* The order in which a run's DispatchQueues let work through. */
#pragma once

#include "dispatch.h"

/* A block that is on a queue, or a caller of `sync`. */
typedef struct cct_queued {
    void *queue;
    bool is_barrier;
    cco_action action; /* NULL for a caller that waits, and does the work itself */
    void *context;
    cct_strand *strand;
    bool is_admitted;
    struct cct_queued *outer; /* the work that its strand was running already */
    TAILQ_ENTRY(cct_queued) link;
} cct_queued;

/* NULL for a global queue, which has none. */
void *cct_queue_target(void *queue);
/* Whether `other` is that queue, or one that it leads to. */
bool cct_queue_leads_to(void *queue, void *other);

/* Only from inside a run. The first returns the work's strand. */
cct_strand *cct_queue_async(void *queue, bool is_barrier, cco_action action, void *context);
void cct_queue_sync(void *queue, bool is_barrier, cco_action action, void *context);

/* In queue_calls.c: a block that is put on its queue later, inside a run or outside. The second frees it. */
typedef struct cct_deferred_block cct_deferred_block;

cct_deferred_block *cct_block_defer(void *queue, void *block);
void cct_block_submit(void *deferred);
