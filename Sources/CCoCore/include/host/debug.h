/* Looking at a running program. */
#pragma once

#include "base.h"

CCO_HOST_BEGIN

/* Every live coroutine, as text. Free the result. */
char *cco_dump(void);

CCO_HOST_END
