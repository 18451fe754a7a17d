/* Swift keeps five words for each thread that really belong to the running stack:
 *   - the head of the list of exclusive accesses, whose nodes live in stack frames;
 *   - the record of the current executor, which also lives in a stack frame;
 *   - the task-local values bound outside any Task;
 *   - the current Task;
 *   - in a process that has the Observation library, the reads that withObservationTracking collects in its frame.
 * None has a public address. Each is found once by making the runtime write a known value, searching the thread-local
 * blocks for it, and confirming with a second experiment. If the first is not found, runtime calls move the list. If
 * another is not, the process stops, since it would go wrong later and far from the cause. */
#include "fiber/swift_state.h"
#include "fiber/fiber.h"
#include "fiber/task_locals.h"
#include "host/fiber.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <unistd.h>

/* A word within one library's thread-local block, as the ELF ABI names it. A library that came by dlopen has its block
 * at a different distance from each thread's pointer, so only the loader can say where it is. */
typedef struct {
    size_t module; /* 0 for a word that was not found */
    size_t offset;
} tls_index;

/* A static executable has none. It also has one block only, at a fixed distance from the thread pointer. */
__attribute__((weak)) void *tls_address(tls_index *index) __asm__("__tls_get_addr");

CCO_SWIFT_RUNTIME void swift_beginAccess(void *pointer, void *scratch, uintptr_t flags, void *pc);
CCO_SWIFT_RUNTIME void swift_endAccess(void *scratch);
CCO_SWIFT_RUNTIME void *swift_task_getCurrent(void);
CCO_SWIFT_RUNTIME void *swift_task_localValueGet(const void *key);
CCO_SWIFT_RUNTIME cco_swift_executor swift_task_getCurrentExecutor(void);
CCO_SWIFT_RUNTIME bool swift_task_isCurrentExecutorWithFlags(cco_swift_executor executor, uint64_t flags);
CCO_SWIFT_RUNTIME void swift_task_enterThreadLocalContext(void *state);
CCO_SWIFT_RUNTIME void swift_task_exitThreadLocalContext(void *state);
/* The Observation library hides this, so it is there only in a program that has that library linked in statically. */
CCO_SWIFT_RUNTIME void set_observed_reads(void *reads) __asm__("_swift_observation_tls_set");
CCO_SWIFT_RUNTIME void *get_observed_reads(void) __asm__("_swift_observation_tls_get");
CCO_SWIFT_RUNTIME void swift_release(void *object);
CCO_SWIFT_RUNTIME char *swift_demangle(const char *name, size_t length, char *buffer, size_t *buffer_size,
                                       uint32_t flags);

enum {
    TRACKED_READ = 0x20,
    NEARBY = 64,           /* words either side of the Task's; one library defines all but the accesses' */
    TASK_WORDS = 24,       /* searched for the head of its values; a Task's header is longer */
    BINDING_HEADER = 64,   /* more than the bytes between a task-local binding and its value */
    PROBE_STACK = 64 << 10 /* more than the frames between the runtime's and the probe's take */
};

/* The end of each library's thread-local block. */
typedef struct {
    tls_index *ends;
    size_t count;
    size_t capacity;
} block_list;

typedef struct {
    bool (*is_bound)(void);
    const void *key;
    void **task;
    void **task_word;
    void *before[2 * NEARBY + 1];
} probe_state;

/* Written before `probed` is set. */
static tls_index words[CCO_SWIFT_WORDS];
static ptrdiff_t static_block_distance;
static size_t locals_in_task; /* in words; 0 if it was not found */
static bool has_observation;
static _Atomic bool probed;

#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

static void **address_of(tls_index index) {
    if (!index.module) return NULL;
    if (tls_address) return tls_address(&index);
    return (void **)((char *)__builtin_thread_pointer() + static_block_distance + index.offset);
}

static int list_block(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    block_list *list = context;
    for (int i = 0; module->dlpi_tls_modid && i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_TLS) continue;
        if (!tls_address) static_block_distance = (char *)module->dlpi_tls_data - (char *)__builtin_thread_pointer();
        CCO_MAKE_ROOM(list->ends, list->count, list->capacity);
        list->ends[list->count++] = (tls_index){module->dlpi_tls_modid, module->dlpi_phdr[i].p_memsz};
    }
    return 0;
}

/* The blocks are listed first. Asking for an address during the listing would take the loader's locks in the opposite
 * order to a dlopen on another thread. */
static tls_index find_word(bool (*is_it)(void **word, void *context), void *context) {
    block_list list = {0};
    tls_index found = {0};
    dl_iterate_phdr(list_block, &list);
    for (size_t i = 0; i < list.count && !found.module; i++) {
        void **block = address_of((tls_index){list.ends[i].module, 0});
        if ((uintptr_t)block % sizeof *block) continue;
        for (size_t j = 0; j < list.ends[i].offset / sizeof *block && !found.module; j++) {
            if (is_it(&block[j], context)) found = (tls_index){list.ends[i].module, j * sizeof *block};
        }
    }
    free(list.ends);
    return found;
}

UNSANITIZED static bool is_observed_reads(void **word, void *marker) {
    if (*word != marker) return false;
    *(void *volatile *)word = NULL;
    bool follows = get_observed_reads() == NULL;
    *(void *volatile *)word = marker;
    return follows;
}

/* The shared library allows no experiment. Its block holds only the word and, after it, a flag. */
static int search_for_observation(struct dl_phdr_info *module, size_t size, void *found) {
    (void)size;
    if (!strstr(module->dlpi_name, "libswiftObservation.so")) return 0;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        bool is_expected = module->dlpi_phdr[i].p_type == PT_TLS && module->dlpi_phdr[i].p_memsz <= 2 * sizeof(void *);
        if (is_expected) *(tls_index *)found = (tls_index){module->dlpi_tls_modid, 0};
    }
    return 1;
}

static void find_observed_reads(void) {
    has_observation = set_observed_reads || dl_iterate_phdr(search_for_observation, &words[CCO_SWIFT_READS]);
    if (!set_observed_reads) return;
    char marker;
    void *real = get_observed_reads();
    set_observed_reads(&marker);
    words[CCO_SWIFT_READS] = find_word(is_observed_reads, &marker);
    set_observed_reads(real);
}

/* The head names the newest access, and then a nested one. */
UNSANITIZED static bool is_access_head(void **word, void *outer) {
    if (*word != outer) return false;
    char variable;
    void *nested[8];
    swift_beginAccess(&variable, nested, TRACKED_READ, NULL);
    bool follows = *(void *volatile *)word == (void *)nested;
    swift_endAccess(nested);
    return follows;
}

static tls_index find_accesses(void) {
    char variable;
    void *scratch[8];
    swift_beginAccess(&variable, scratch, TRACKED_READ, NULL);
    tls_index found = find_word(is_access_head, scratch);
    swift_endAccess(scratch);
    return found;
}

UNSANITIZED static bool is_current_task(void **word, void *task) {
    if (*word != task) return false;
    *(void *volatile *)word = NULL;
    bool follows = swift_task_getCurrent() == NULL;
    *(void *volatile *)word = task;
    return follows;
}

/* NULL for a word that is not near the Task's. */
static void **earlier_value(probe_state *probe, void **word) {
    ptrdiff_t distance = ((intptr_t)word - (intptr_t)probe->task_word) / (ptrdiff_t)sizeof *word;
    return distance < -NEARBY || distance > NEARBY ? NULL : &probe->before[distance + NEARBY];
}

/* It points into a caller's frame, and the runtime believes a record that is put in its place. */
UNSANITIZED static bool is_executor_word(void **word, void *probe) {
    void *real = *word;
    if (!earlier_value(probe, word) || (uintptr_t)real - (uintptr_t)__builtin_frame_address(0) > PROBE_STACK) {
        return false;
    }
    cco_executor_record stand_in = {.executor = {probe, 0}};
    *(void *volatile *)word = &stand_in;
    bool follows = swift_task_getCurrentExecutor().identity == probe;
    *(void *volatile *)word = real;
    return follows;
}

UNSANITIZED static bool remember(void **word, void *probe) {
    void **earlier = earlier_value(probe, word);
    if (earlier) *earlier = *word;
    return false;
}

/* The binding changed it, and changing it back hides the value. */
UNSANITIZED static bool hides_binding(probe_state *probe, void **word, void *earlier) {
    void *value = *word;
    if (value == earlier) return false;
    *(void *volatile *)word = earlier;
    bool hidden = !probe->is_bound();
    *(void *volatile *)word = value;
    return hidden;
}

static bool is_locals_word(void **word, void *probe) {
    void **earlier = earlier_value(probe, word);
    return earlier && hides_binding(probe, word, *earlier);
}

/* It points to the head of a list that starts just before the probe's value. Only then is it safe to change: other
 * libraries' words are nearby. The kernel refuses a path at an address that cannot be read. */
UNSANITIZED static bool is_occupied_locals_word(void **word, void *context) {
    probe_state *probe = context;
    void *const *list = *word;
    if (!earlier_value(probe, word) || !list || (uintptr_t)list % sizeof *list) return false;
    if (access((const char *)list, F_OK) != 0 && errno == EFAULT) return false;
    uintptr_t distance = (uintptr_t)swift_task_localValueGet(probe->key) - (uintptr_t)*list;
    return distance <= BINDING_HEADER && hides_binding(probe, word, NULL);
}

/* If the program had bound a value already, the binding joined that list and left the word as it was. */
static void find_locals_of_thread(void *probe) {
    tls_index found = find_word(is_locals_word, probe);
    words[CCO_SWIFT_TASK_LOCALS] = found.module ? found : find_word(is_occupied_locals_word, probe);
}

/* Values are inherited only if both lists are found, and both are laid out as task_locals.c expects. */
UNSANITIZED static void find_locals_of_task(void *context) {
    probe_state *probe = context;
    for (size_t i = 0; i < TASK_WORDS && !locals_in_task; i++) {
        bool is_head = hides_binding(probe, &probe->task[i], probe->before[i]);
        if (is_head && cco_task_locals_start_with(probe->task[i], probe->key)) locals_in_task = i;
    }
}

void cco_swift_probe(void (*bind)(cco_action inside, void *context), bool (*is_bound)(void), const void *key) {
    if (!cco_fallback_forced("runtime-calls")) words[CCO_SWIFT_ACCESSES] = find_accesses();
    find_observed_reads();
    probe_state probe = {.is_bound = is_bound, .key = key, .task = swift_task_getCurrent()};
    if (probe.task) words[CCO_SWIFT_TASK] = find_word(is_current_task, probe.task);
    probe.task_word = address_of(words[CCO_SWIFT_TASK]);
    if (probe.task && probe.task_word) {
        words[CCO_SWIFT_EXECUTOR] = find_word(is_executor_word, &probe);
        *probe.task_word = NULL; /* so that the value is bound to the thread */
        find_word(remember, &probe);
        bind(find_locals_of_thread, &probe);
        *probe.task_word = probe.task;
        memcpy(probe.before, probe.task, TASK_WORDS * sizeof(void *));
        if (words[CCO_SWIFT_TASK_LOCALS].module) bind(find_locals_of_task, &probe);
    }
    CCO_STORE(probed, true, release);
}

static const char *missing_word(void) {
    if (!words[CCO_SWIFT_TASK].module) return "the current Task";
    if (!words[CCO_SWIFT_EXECUTOR].module) return "the current executor";
    if (!locals_in_task) return "task-local values";
    if (!words[CCO_SWIFT_ACCESSES].module && !swift_task_enterThreadLocalContext) return "exclusive accesses";
    return has_observation && !words[CCO_SWIFT_READS].module ? "the reads of withObservationTracking" : NULL;
}

void cco_swift_require_words(const char *version) {
    const char *missing = missing_word();
    if (!missing) return;
    Dl_info runtime = {.dli_fname = "this program"};
    dladdr((void *)swift_beginAccess, &runtime);
    cco_die(
        "Swift %s, whose runtime is in %s, keeps %s where this version of CoKit cannot find it, so coroutines would "
        "corrupt each other's state. Build with Swift 6.2 or 6.3, or with a later CoKit.",
        version, runtime.dli_fname, missing);
}

void **cco_swift_word(int which) { return CCO_LOAD(probed, acquire) ? address_of(words[which]) : NULL; }

bool cco_swift_locals_are_known(void) { return locals_in_task != 0; }

void **cco_swift_locals_of_task(void *task) { return (void **)task + locals_in_task; }

bool cco_swift_locate_words(cco_thread *thread) {
    bool known = CCO_LOAD(probed, acquire);
    for (int i = 0; i < CCO_SWIFT_WORDS; i++) {
        void **word = known ? address_of(words[i]) : NULL;
        cco_fibers_of(thread)->swift_words[i] = word ? word : &cco_fibers_of(thread)->unswapped_word;
    }
    cco_fibers_of(thread)->swaps_by_calls = known && !words[CCO_SWIFT_ACCESSES].module;
    return known || !swift_beginAccess;
}

/* The runtime stacks a context's accesses on top of the thread's own, which therefore stay where they are. */
void cco_swift_swap_by_calls(cco_fiber *from, cco_fiber *to) {
    if (from->stack.slab) swift_task_exitThreadLocalContext(from->swift_context);
    if (to->stack.slab) swift_task_enterThreadLocalContext(to->swift_context);
}

/* With no flag set, the runtime answers instead of asserting. */
bool cco_swift_is_on_executor(const void *identity, uintptr_t implementation) {
    return swift_task_isCurrentExecutorWithFlags((cco_swift_executor){(void *)identity, implementation}, 0);
}

bool cco_thread_is_in_task(void) {
    cco_thread *thread = cco_this_thread();
    return (swift_task_getCurrent && swift_task_getCurrent()) || thread->root->swift_words[CCO_SWIFT_TASK];
}

void cco_swift_release(void *object) { swift_release(object); }

char *cco_swift_demangle(const char *symbol) {
    return swift_demangle ? swift_demangle(symbol, strlen(symbol), NULL, NULL, 0) : NULL;
}
