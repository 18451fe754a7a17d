#include "debug/libdw.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

static cco_libdw functions;
static Dwfl_Callbacks callbacks;
static bool is_loaded;

static void load(void) {
    void *library = cco_fallback_forced("no-libdw") ? NULL : dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library) return;
    is_loaded = true;
#define LOOK_UP(result, name, ...) is_loaded &= (*(void **)&functions.name = dlsym(library, #name)) != NULL;
    CCO_LIBDW_FUNCTIONS(LOOK_UP)
    /* This one looks only on the local disk. The standard one may ask a debuginfod server, and wait for it. */
    callbacks.find_debuginfo = (void *)functions.dwfl_build_id_find_debuginfo;
}

const cco_libdw *cco_libdw_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded ? &functions : NULL;
}

static int report_file(struct dl_phdr_info *file, size_t size, void *session) {
    (void)size;
    const char *path = file->dlpi_name;
    /* The first of these is gone once the main thread has exited, as it does in dispatchMain. */
    if (!*path) path = access("/proc/self/exe", R_OK) == 0 ? "/proc/self/exe" : "/proc/thread-self/exe";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC); /* libdw's own open would leak into a child process */
    if (descriptor >= 0 && !functions.dwfl_report_elf(session, path, path, descriptor, file->dlpi_addr, true)) {
        close(descriptor);
    }
    return 0;
}

Dwfl *cco_libdw_begin(void) {
    Dwfl *session = cco_libdw_load() ? functions.dwfl_begin(&callbacks) : NULL;
    if (!session) return NULL;
    dl_iterate_phdr(report_file, session);
    functions.dwfl_report_end(session, NULL, NULL);
    return session;
}
