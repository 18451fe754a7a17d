/* A tuple for C: values that remember their types, so that unpacking is checked. */
#include "base/base.h"

#include <stdarg.h>

typedef struct {
    char letter;
    union {
        int64_t integer;
        double real;
        void *pointer;
    };
} field;

struct cco_values {
    size_t count;
    field fields[];
};

static bool is_format(const char *format) { return format[strspn(format, "ildsp")] == 0; }

static void store(field value, char letter, void *place) {
    switch (letter) {
    case 'i': *(int *)place = (int)value.integer; break;
    case 'l': *(int64_t *)place = value.integer; break;
    case 'd': *(double *)place = value.real; break;
    default: *(void **)place = value.pointer; break;
    }
}

cco_values *cco_tuple(const char *format, ...) {
    if (!is_format(format)) return NULL;
    size_t count = strlen(format);
    cco_values *tuple = cco_checked(malloc(sizeof *tuple + count * sizeof(field)));
    tuple->count = count;
    va_list arguments;
    va_start(arguments, format);
    for (size_t i = 0; i < count; i++) {
        field *value = &tuple->fields[i];
        value->letter = format[i];
        switch (format[i]) {
        case 'i': value->integer = (int64_t)va_arg(arguments, int); break;
        case 'l': value->integer = va_arg(arguments, int64_t); break;
        case 'd': value->real = va_arg(arguments, double); break;
        default: value->pointer = va_arg(arguments, void *); break;
        }
        if (format[i] == 's' && value->pointer) value->pointer = cco_checked(strdup(value->pointer));
    }
    va_end(arguments);
    return tuple;
}

cco_status cco_unpack(const cco_values *tuple, const char *format, ...) {
    if (!is_format(format)) return CCO_MISUSE;
    for (size_t i = 0; format[i] && i < tuple->count; i++) {
        if (format[i] != tuple->fields[i].letter) return CCO_TYPE_MISMATCH;
    }
    va_list arguments;
    va_start(arguments, format);
    for (size_t i = 0; format[i]; i++) {
        void *place = va_arg(arguments, void *);
        if (place) store(i < tuple->count ? tuple->fields[i] : (field){0}, format[i], place);
    }
    va_end(arguments);
    return CCO_OK;
}

void cco_tuple_free(cco_values *tuple) {
    for (size_t i = 0; tuple && i < tuple->count; i++) {
        if (tuple->fields[i].letter == 's') free(tuple->fields[i].pointer);
    }
    free(tuple);
}
