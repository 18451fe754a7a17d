#include "rebind.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const char *library;
    const char *name;
    void *function;
} request;

/* glibc has already added the library's address to the entries that are pointers. */
static uintptr_t dynamic_entry(const struct dl_phdr_info *object, Elf64_Sxword tag) {
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type != PT_DYNAMIC) continue;
        for (const Elf64_Dyn *entry = (void *)(object->dlpi_addr + segment->p_vaddr); entry->d_tag; entry++) {
            if (entry->d_tag == tag) return entry->d_un.d_val;
        }
    }
    return 0;
}

static int rebind_in(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    const request *wanted = context;
    if (!strstr(object->dlpi_name, wanted->library)) return 0;
    const Elf64_Sym *symbols = (void *)dynamic_entry(object, DT_SYMTAB);
    const char *names = (void *)dynamic_entry(object, DT_STRTAB);
    const Elf64_Rela *calls = (void *)dynamic_entry(object, DT_JMPREL);
    for (size_t i = 0; calls && symbols && names && i < dynamic_entry(object, DT_PLTRELSZ) / sizeof *calls; i++) {
        if (strcmp(names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name, wanted->name) != 0) continue;
        uintptr_t slot = object->dlpi_addr + calls[i].r_offset;
        if (mprotect((void *)(slot - slot % (uintptr_t)getpagesize()), 1, PROT_READ | PROT_WRITE) != 0) {
            perror("CoKit: a call that Swift's libraries make cannot be redirected; mprotect");
            abort();
        }
        *(void **)slot = wanted->function;
    }
    return 1;
}

void cco_rebind(const char *library, const char *name, void *function) {
    /* Not in the callback: dlsym would take the loader's two locks in the opposite order from a dlopen elsewhere. */
    if (dlsym(RTLD_DEFAULT, name) == function) return;
    dl_iterate_phdr(rebind_in, &(request){library, name, function});
}
