#pragma once

/* Makes the loaded library whose path contains `library` call `function` where it would call `name`. It does nothing
 * if there is no such library, or if the loader has chosen `function` anyway. */
__attribute__((visibility("hidden"))) void cco_rebind(const char *library, const char *name, void *function);
