#pragma once

#include "sync/source.h"

/* See sync/source.h. */
cco_sign_up_place cco_wait_queue_place(cco_wait_queue *queue);
bool cco_wait_queue_is_ready(cco_wait_queue *queue, const cco_expectation *expectation);
