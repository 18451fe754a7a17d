#include "originals.h"
#include "cco_testing.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* In CoTesting/Tasks/Executors.swift. */
void cct_replace_executors(void);

/* A sanitizer replaces some of the same functions, and must still see each call. */
__attribute__((no_sanitize("address", "thread"))) void *cct_find_original(const char *name) {
    char intercepted[64] = "__interceptor_";
    for (size_t from = 0, to = sizeof "__interceptor_" - 1; name[from];) intercepted[to++] = name[from++];
    void *original = dlsym(RTLD_DEFAULT, intercepted);
    return original ? original : dlsym(RTLD_NEXT, name);
}

/* Before main, because the runtime reads its executors without a lock. */
__attribute__((constructor)) static void take_over(void) {
    cco_bypass_replacements(cct_find_original);
    cct_replace_executors();
}

const char *cct_file_of_code(uintptr_t address, uintptr_t *base) {
    Dl_info unused;
    struct link_map *file;
    if (!dladdr1((void *)address, &unused, (void **)&file, RTLD_DL_LINKMAP)) return NULL;
    *base = file->l_addr;
    return file->l_name;
}

const char *cct_runtime_path(void) {
    uintptr_t base;
    return cct_file_of_code((uintptr_t)cct_find_original("swift_task_switch"), &base);
}

bool cct_is_in_libdispatch(void *address) {
    static _Thread_local struct {
        void *address;
        bool answer;
    } cache[16]; /* the look-up searches a library's symbols, and is far too slow for each call */
    size_t slot = (uintptr_t)address % 16;
    if (cache[slot].address != address) {
        uintptr_t base;
        const char *path = cct_file_of_code((uintptr_t)address, &base);
        cache[slot].address = address;
        cache[slot].answer = path && strstr(path, "/libdispatch.");
    }
    return cache[slot].answer;
}
