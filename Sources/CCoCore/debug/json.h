/* Builds one event's JSON. printf would take several times as long as the event took to happen. */
#pragma once

#include "base/base.h"

/* Each takes the end of the text so far, and returns the new end. The caller has made room. */

#define CCO_JSON_LITERAL(end, literal) ((char *)mempcpy(end, literal, sizeof(literal) - 1))

char *cco_json_number(char *end, uint64_t number);
char *cco_json_microseconds(char *end, int64_t nanoseconds);

enum { CCO_JSON_MOST_PER_BYTE = 6 };
/* The inside of a string. A byte that is not part of valid UTF-8 becomes U+FFFD. */
char *cco_json_text(char *end, const char *text, size_t length);
