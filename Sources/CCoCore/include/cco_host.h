/* NOT PUBLIC. What CoCore needs of the engine beyond cco.h. It is not installed, and changes without notice.
 * The engine's own files include only the parts that belong to their layer or to one below. */
#pragma once

#include "host/base.h"
#include "host/debug.h"
#include "host/exploration.h"
#include "host/fiber.h"
#include "host/foreign_calls.h"
#include "host/sched.h"
#include "host/sim.h"
#include "host/sync.h"
#include "host/task.h"
#include "host/task_link.h"
