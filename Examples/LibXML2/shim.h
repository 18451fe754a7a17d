#pragma once
#include <libxml/xmlversion.h>
/* The system's ICU headers clash with the copy inside Foundation, and the example needs nothing from them. */
#undef LIBXML_ICU_ENABLED
#include <libxml/parser.h>
