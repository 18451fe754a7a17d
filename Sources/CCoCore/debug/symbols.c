#include "debug/symbols.h"
#include "fiber/swift_state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uintptr_t start;
    size_t size;
    const char *symbol;
    char *demangled; /* once it has been asked for */
} function;

struct cco_module {
    SLIST_ENTRY(cco_module) link;
    uintptr_t base;
    const char *path;
    char *image;
    size_t image_size;
    function *functions; /* by address */
    size_t count;
};

static int by_start(const void *left, const void *right) {
    uintptr_t a = ((const function *)left)->start;
    uintptr_t b = ((const function *)right)->start;
    return (a > b) - (a < b);
}

static int by_containment(const void *key, const void *element) {
    uintptr_t address = *(const uintptr_t *)key;
    const function *candidate = element;
    return address < candidate->start ? -1 : address - candidate->start >= candidate->size;
}

static bool is_within(const cco_module *module, size_t offset, size_t size) {
    return offset <= module->image_size && size <= module->image_size - offset;
}

static void index_functions(cco_module *module) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->image;
    if (!is_within(module, 0, sizeof *header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return;
    if (!is_within(module, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))) return;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(module->image + header->e_shoff);
    const Elf64_Shdr *table = NULL;
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && !table)) table = section;
    }
    if (!table || table->sh_link >= header->e_shnum) return;
    const Elf64_Shdr *names = &sections[table->sh_link];
    if (!is_within(module, table->sh_offset, table->sh_size) || !is_within(module, names->sh_offset, names->sh_size)) {
        return;
    }
    const Elf64_Sym *symbols = (const Elf64_Sym *)(module->image + table->sh_offset);
    size_t count = table->sh_size / sizeof *symbols;
    module->functions = cco_checked(calloc(count + 1, sizeof(function)));
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size || symbol->st_name >= names->sh_size)
            continue;
        module->functions[module->count++] = (function){module->base + symbol->st_value, symbol->st_size,
                                                        module->image + names->sh_offset + symbol->st_name, NULL};
    }
    qsort(module->functions, module->count, sizeof(function), by_start);
}

static cco_module *module_for(cco_symbols *symbols, const cco_module *wanted) {
    cco_module *module;
    SLIST_FOREACH (module, symbols, link) {
        if (module->base == wanted->base) return module;
    }
    module = cco_checked(calloc(1, sizeof *module));
    module->base = wanted->base;
    SLIST_INSERT_HEAD(symbols, module, link);
    int file = open(wanted->path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return module;
    struct stat status;
    char *image = fstat(file, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (image == MAP_FAILED) return module;
    module->image = image;
    module->image_size = status.st_size;
    index_functions(module);
    return module;
}

/* Turns `base` from an address into the load address of the file that holds it. */
static int locate(struct dl_phdr_info *file, size_t size, void *context) {
    (void)size;
    cco_module *wanted = context;
    for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || wanted->base - file->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
            continue;
        wanted->base = file->dlpi_addr;
        wanted->path = *file->dlpi_name ? file->dlpi_name : "/proc/self/exe";
        return 1;
    }
    return 0;
}

static function *function_at(cco_symbols *symbols, uintptr_t address) {
    cco_module wanted = {.base = address};
    if (!dl_iterate_phdr(locate, &wanted)) return NULL;
    cco_module *module = module_for(symbols, &wanted);
    return module->count ? bsearch(&address, module->functions, module->count, sizeof(function), by_containment) : NULL;
}

void cco_symbols_print(cco_symbols *symbols, uintptr_t return_address, FILE *out) {
    function *found = function_at(symbols, return_address - 1); /* the call may be the function's last instruction */
    if (!found) {
        fprintf(out, "0x%" PRIxPTR, return_address);
        return;
    }
    if (!found->demangled) found->demangled = cco_swift_demangle(found->symbol);
    fprintf(out, "%s + %" PRIuPTR, found->demangled ? found->demangled : found->symbol, return_address - found->start);
}

void cco_symbols_free(cco_symbols *symbols) {
    for (cco_module *module; (module = SLIST_FIRST(symbols));) {
        SLIST_REMOVE_HEAD(symbols, link);
        for (size_t i = 0; i < module->count; i++) free(module->functions[i].demangled);
        if (module->image) munmap(module->image, module->image_size);
        free(module->functions);
        free(module);
    }
}
