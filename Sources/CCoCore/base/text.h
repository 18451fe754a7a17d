/* Making text, and reading the little that the kernel offers as files. */
#pragma once

#include "base/base.h"

#include <stdio.h>

/* Collects what is written to a stream. It must not move between the two calls. Free the result. */
typedef struct {
    char *text;
    size_t length;
    FILE *stream;
} cco_text;

CCO_INLINE FILE *cco_text_begin(cco_text *text) {
    return text->stream = cco_checked(open_memstream(&text->text, &text->length));
}

CCO_INLINE char *cco_text_end(cco_text *text) {
    fclose(text->stream);
    return cco_checked(text->text);
}

CCO_INLINE bool cco_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Fills `text` with the start of the file whose path the format gives. If that cannot be read it is empty, and this
 * returns false. */
__attribute__((format(printf, 3, 4))) bool cco_read_file(char *text, size_t size, const char *format, ...);
