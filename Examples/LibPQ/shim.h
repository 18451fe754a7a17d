#pragma once
/* Where Debian's libpq-dev puts it. */
#include <postgresql/libpq-fe.h>
