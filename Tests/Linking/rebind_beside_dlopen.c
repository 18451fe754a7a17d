/* Rebinding takes the loader's locks, and must take them in the order that a dlopen on another thread does. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "../../Sources/CCoFutex/rebind.h"

static atomic_bool has_loaded_enough;

static void *load_and_unload(void *unused) {
    for (int i = 0; i < 2000; i++) {
        void *library = dlopen("libresolv.so.2", RTLD_LAZY);
        if (!library) abort();
        dlclose(library);
    }
    has_loaded_enough = true;
    return unused;
}

int main(void) {
    pthread_t loader;
    if (pthread_create(&loader, NULL, load_and_unload, NULL) != 0) abort();
    while (!has_loaded_enough) cco_rebind("libc.so", "a_name_that_libc_never_calls", &loader);
    return pthread_join(loader, NULL);
}
