#include "openssl_errors.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* From OpenSSL's headers, which a program that has no use for OpenSSL should not need in order to build. */
#define IF_LINKED __attribute__((weak))
IF_LINKED int OPENSSL_init_crypto(uint64_t options, const void *settings);
IF_LINKED unsigned long ERR_peek_error(void);
IF_LINKED unsigned long ERR_get_error_all(const char **file, int *line, const char **function, const char **text,
                                          int *flags);
IF_LINKED void ERR_clear_error(void);
IF_LINKED void ERR_new(void);
IF_LINKED void ERR_set_debug(const char *file, int line, const char *function);
IF_LINKED void ERR_set_error(int library, int reason, const char *format, ...);
enum { SYSTEM_LIBRARY = 2, LIBRARY_SHIFT = 23, HAS_TEXT = 2, NO_ATEXIT = 0x80000 };

struct ccn_openssl_error {
    ccn_openssl_errors next;
    unsigned long code;
    int line;
    char *file;
    char *function;
    char *text;
};

/* Even a look at its queue gives a thread some state in OpenSSL. A pool's thread that ended while the program was
 * exiting would free that state, and OpenSSL's own clean-up at exit would free it again. */
__attribute__((constructor)) static void skip_clean_up_at_exit(void) {
    if (OPENSSL_init_crypto) OPENSSL_init_crypto(NO_ATEXIT, NULL);
}

static bool has_errors(void) { return ERR_get_error_all && ERR_peek_error() != 0; }

ccn_openssl_errors ccn_openssl_take(void) {
    ccn_openssl_errors first = NULL;
    for (ccn_openssl_errors *last = &first; has_errors(); last = &(*last)->next) {
        const char *file, *function, *text;
        int line, flags;
        unsigned long code = ERR_get_error_all(&file, &line, &function, &text, &flags);
        *last = malloc(sizeof **last);
        if (!*last) abort();
        **last = (struct ccn_openssl_error){
            NULL, code, line, strdup(file), strdup(function), flags & HAS_TEXT ? strdup(text) : NULL};
    }
    return first;
}

static void raise_again(const struct ccn_openssl_error *error) {
    bool is_errno = error->code > INT_MAX;
    int library = is_errno ? SYSTEM_LIBRARY : (int)(error->code >> LIBRARY_SHIFT);
    int reason = (int)(error->code & (is_errno ? INT_MAX : (1 << LIBRARY_SHIFT) - 1));
    ERR_new();
    ERR_set_debug(error->file, error->line, error->function);
    ERR_set_error(library, reason, error->text ? "%s" : NULL, error->text);
}

static void use_up(ccn_openssl_errors errors, bool raises) {
    for (ccn_openssl_errors next; errors; errors = next) {
        next = errors->next;
        if (raises) raise_again(errors);
        free(errors->file);
        free(errors->function);
        free(errors->text);
        free(errors);
    }
}

void ccn_openssl_restore(ccn_openssl_errors errors) {
    if (has_errors()) ERR_clear_error();
    use_up(errors, true);
}

void ccn_openssl_restore_unless_replaced(ccn_openssl_errors errors) { use_up(errors, errors && !has_errors()); }
