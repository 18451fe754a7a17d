#pragma once

#include "core/waiter.h"

#include <sys/epoll.h>

/* Claims whoever waits for this event, which came from `epoll`. */
void cco_descriptor_deliver(const struct epoll_event *event, int epoll, cco_queue *claimed);
