#include "originals.h"

#include <dlfcn.h>

/* In CoTesting/Tasks/Executors.swift. */
void cct_replace_executors(void);

/* A sanitizer replaces some of the same functions, and must still see each call. Of a condition's functions the C
 * library has two versions, and dlsym may find the old. */
CCO_UNINSTRUMENTED void *cct_find_original(const char *name) {
    char intercepted[128] = "__interceptor_";
    for (size_t from = 0, to = sizeof "__interceptor_" - 1; name[from];) intercepted[to++] = name[from++];
    void *original = dlsym(RTLD_DEFAULT, intercepted);
    if (!original && name[0] == 'p') original = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    return original ? original : dlsym(RTLD_NEXT, name);
}

/* Before main, because the runtime reads its executors without a lock. */
__attribute__((constructor)) static void take_over(void) {
    static cco_libc_calls handlers;
    cct_map_program();
    cco_bypass_replacements(cct_find_original);
    cct_handle_locks(&handlers);
    cct_handle_sleeps(&handlers);
    cct_handle_socket_pairs(&handlers);
    cco_libc_install(CCO_LIBC_TESTING, &handlers);
    cct_replace_executors();
}
