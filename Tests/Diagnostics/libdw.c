/* Prints what the engine assumes of libdw's types. Built with -DREAL, it prints the same from libdw's own headers, and
 * does not compile unless each function has the type that the engine calls it with. */
#ifdef REAL
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#endif

#include "debug/libdw.h"

#include <stdio.h>

#ifdef REAL
#define CHECK(result, name, ...)                                                                                       \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name " has another type");
CCO_LIBDW_FUNCTIONS(CHECK)
#endif

#define SHOW(value) printf(#value " %zu\n", (size_t)(value))

int main(void) {
    SHOW(sizeof(Dwarf_Die));
    SHOW(sizeof(Dwarf_Attribute));
    SHOW(sizeof(Dwfl_Callbacks));
    SHOW(offsetof(Dwfl_Callbacks, find_debuginfo));
    SHOW(sizeof(Dwfl_Thread_Callbacks));
    SHOW(offsetof(Dwfl_Thread_Callbacks, next_thread));
    SHOW(offsetof(Dwfl_Thread_Callbacks, memory_read));
    SHOW(offsetof(Dwfl_Thread_Callbacks, set_initial_registers));
    SHOW(DW_TAG_inlined_subroutine);
    SHOW(DW_AT_name);
    SHOW(DW_AT_comp_dir);
    SHOW(DW_AT_call_file);
    SHOW(DW_AT_call_line);
    SHOW(DW_AT_linkage_name);
    return 0;
}
