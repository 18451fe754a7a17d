/* The part of elfutils' libdw that names addresses and unwinds stacks. It is loaded when first needed, and declared
 * here, so that a program needs neither the library to run nor its headers to be built. Tests/Diagnostics/libdw.c
 * compares these declarations with the real ones. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

#ifndef _LIBDWFL_H
typedef struct Dwfl Dwfl;
typedef struct Dwfl_Module Dwfl_Module;
typedef struct Dwfl_Thread Dwfl_Thread;
typedef struct Dwfl_Frame Dwfl_Frame;
typedef struct Elf Elf;
typedef struct Dwarf_Line Dwarf_Line;
typedef struct Dwarf_Files Dwarf_Files;

/* The caller provides the room for these two. */
typedef struct {
    void *opaque[4];
} Dwarf_Die;
typedef struct {
    void *opaque[3];
} Dwarf_Attribute;

typedef struct {
    void *find_elf;
    void *find_debuginfo;
    void *section_address;
    char **debuginfo_path;
} Dwfl_Callbacks;

typedef struct {
    pid_t (*next_thread)(Dwfl *session, void *context, void **thread_context);
    bool (*get_thread)(Dwfl *session, pid_t tid, void *context, void **thread_context);
    bool (*memory_read)(Dwfl *session, uint64_t address, uint64_t *result, void *context);
    bool (*set_initial_registers)(Dwfl_Thread *thread, void *thread_context);
    void *detach;
    void *thread_detach;
} Dwfl_Thread_Callbacks;

enum {
    DW_TAG_inlined_subroutine = 0x1d,
    DW_AT_name = 0x03,
    DW_AT_comp_dir = 0x1b,
    DW_AT_call_file = 0x58,
    DW_AT_call_line = 0x59,
    DW_AT_linkage_name = 0x6e
};
#endif

#define CCO_LIBDW_FUNCTIONS(F)                                                                                         \
    F(Dwfl *, dwfl_begin, const Dwfl_Callbacks *)                                                                      \
    F(void, dwfl_end, Dwfl *)                                                                                          \
    F(Dwfl_Module *, dwfl_report_elf, Dwfl *, const char *, const char *, int, uint64_t, bool)                         \
    F(int, dwfl_report_end, Dwfl *, int (*)(Dwfl_Module *, void *, const char *, uint64_t, void *), void *)            \
    F(int, dwfl_build_id_find_debuginfo, Dwfl_Module *, void **, const char *, uint64_t, const char *, const char *,   \
      uint32_t, char **)                                                                                               \
    F(Dwfl_Module *, dwfl_addrmodule, Dwfl *, uint64_t)                                                                \
    F(const char *, dwfl_module_addrname, Dwfl_Module *, uint64_t)                                                     \
    F(Dwarf_Die *, dwfl_module_nextcu, Dwfl_Module *, Dwarf_Die *, uint64_t *)                                         \
    F(bool, dwfl_attach_state, Dwfl *, Elf *, pid_t, const Dwfl_Thread_Callbacks *, void *)                            \
    F(bool, dwfl_thread_state_registers, Dwfl_Thread *, int, unsigned, const uint64_t *)                               \
    F(void, dwfl_thread_state_register_pc, Dwfl_Thread *, uint64_t)                                                    \
    F(int, dwfl_getthread_frames, Dwfl *, pid_t, int (*)(Dwfl_Frame *, void *), void *)                                \
    F(bool, dwfl_frame_pc, Dwfl_Frame *, uint64_t *, bool *)                                                           \
    F(int, dwarf_haspc, Dwarf_Die *, uint64_t)                                                                         \
    F(int, dwarf_tag, Dwarf_Die *)                                                                                     \
    F(int, dwarf_child, Dwarf_Die *, Dwarf_Die *)                                                                      \
    F(int, dwarf_siblingof, Dwarf_Die *, Dwarf_Die *)                                                                  \
    F(Dwarf_Attribute *, dwarf_attr_integrate, Dwarf_Die *, unsigned, Dwarf_Attribute *)                               \
    F(const char *, dwarf_formstring, Dwarf_Attribute *)                                                               \
    F(int, dwarf_formudata, Dwarf_Attribute *, uint64_t *)                                                             \
    F(int, dwarf_getsrcfiles, Dwarf_Die *, Dwarf_Files **, size_t *)                                                   \
    F(const char *, dwarf_filesrc, Dwarf_Files *, size_t, uint64_t *, uint64_t *)                                      \
    F(Dwarf_Line *, dwarf_getsrc_die, Dwarf_Die *, uint64_t)                                                           \
    F(const char *, dwarf_linesrc, Dwarf_Line *, uint64_t *, uint64_t *)                                               \
    F(int, dwarf_lineno, Dwarf_Line *, int *)

typedef struct {
#define CCO_DECLARE(result, name, ...) result (*(name))(__VA_ARGS__);
    CCO_LIBDW_FUNCTIONS(CCO_DECLARE)
#undef CCO_DECLARE
} cco_libdw;

/* NULL if it is not installed. */
const cco_libdw *cco_libdw_load(void);

/* A session that knows every file now loaded, for one thread at a time. NULL without libdw. End it with dwfl_end. */
Dwfl *cco_libdw_begin(void);
