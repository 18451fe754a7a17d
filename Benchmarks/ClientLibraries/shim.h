#pragma once
#include <hiredis/hiredis.h>
#include <postgresql/libpq-fe.h>
