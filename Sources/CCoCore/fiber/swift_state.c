/* Swift keeps three words for each thread that really belong to the running stack:
 *   - the head of the list of exclusive accesses, whose nodes live in stack frames;
 *   - the current Task;
 *   - the task-local values bound outside any Task.
 * None has a public address. Each is found once by making the runtime write a known value, searching the thread-local
 * blocks for it, and confirming with a second experiment. Its distance from the thread pointer is the same on every
 * thread. If the first is not found, runtime calls move the list instead. */
#include "fiber/swift_state.h"
#include "fiber/fiber.h"
#include "host/fiber.h"

#include <link.h>

#define WEAK __attribute__((weak))
WEAK void swift_beginAccess(void *pointer, void *scratch, uintptr_t flags, void *pc);
WEAK void swift_endAccess(void *scratch);
WEAK void *swift_task_getCurrent(void);
WEAK void swift_task_enterThreadLocalContext(void *state);
WEAK void swift_task_exitThreadLocalContext(void *state);
WEAK void swift_release(void *object);
WEAK char *swift_demangle(const char *name, size_t length, char *buffer, size_t *buffer_size, uint32_t flags);

enum { TRACKED_READ = 0x20 };

typedef struct {
    bool (*is_it)(void **word, void *context);
    void *context;
    void **found;
} search;

enum { NEARBY = 64 }; /* words either side of the Task's; one library defines both */

typedef struct {
    bool (*is_bound)(void);
    void **task_word;
    void *before[2 * NEARBY + 1];
    void **found;
} locals_probe;

/* Written before `probed` is set. 0 for a word that was not found. */
static ptrdiff_t offsets[CCO_SWIFT_WORDS];
static _Atomic bool probed;

#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

static int search_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    search *wanted = context;
    for (int i = 0; module->dlpi_tls_data && i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_TLS || (uintptr_t)module->dlpi_tls_data % sizeof(void *)) continue;
        void **words = module->dlpi_tls_data;
        for (size_t j = 0; j < module->dlpi_phdr[i].p_memsz / sizeof *words; j++) {
            if (wanted->is_it(&words[j], wanted->context)) {
                wanted->found = &words[j];
                return 1;
            }
        }
    }
    return 0;
}

static void **find_word(bool (*is_it)(void **word, void *context), void *context) {
    search wanted = {is_it, context, NULL};
    dl_iterate_phdr(search_module, &wanted);
    return wanted.found;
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

UNSANITIZED static bool is_current_task(void **word, void *task) {
    if (*word != task) return false;
    *(void *volatile *)word = NULL;
    bool follows = swift_task_getCurrent() == NULL;
    *(void *volatile *)word = task;
    return follows;
}

static void **earlier_value(locals_probe *probe, void **word) {
    ptrdiff_t distance = ((intptr_t)word - (intptr_t)probe->task_word) / (ptrdiff_t)sizeof *word;
    return distance < -NEARBY || distance > NEARBY ? NULL : &probe->before[distance + NEARBY];
}

UNSANITIZED static bool remember(void **word, void *probe) {
    void **earlier = earlier_value(probe, word);
    if (earlier) *earlier = *word;
    return false;
}

/* The binding changed it, and changing it back hides the value. */
UNSANITIZED static bool is_locals_head(void **word, void *context) {
    locals_probe *probe = context;
    void **earlier = earlier_value(probe, word);
    if (!earlier || *earlier == *word) return false;
    void *value = *word;
    *(void *volatile *)word = *earlier;
    bool hidden = !probe->is_bound();
    *(void *volatile *)word = value;
    return hidden;
}

static void find_locals_while_bound(void *context) {
    locals_probe *probe = context;
    probe->found = find_word(is_locals_head, probe);
}

static void **find_accesses(void) {
    char variable;
    void *scratch[8];
    swift_beginAccess(&variable, scratch, TRACKED_READ, NULL);
    void **word = find_word(is_access_head, scratch);
    swift_endAccess(scratch);
    return word;
}

static void record(int which, void **word) {
    if (word) offsets[which] = (char *)word - (char *)__builtin_thread_pointer();
}

void cco_swift_probe(void (*bind)(cco_action inside, void *context), bool (*is_bound)(void)) {
    if (!cco_fallback_forced("runtime-calls")) record(CCO_SWIFT_ACCESSES, find_accesses());
    void *task = swift_task_getCurrent();
    locals_probe probe = {.is_bound = is_bound, .task_word = task ? find_word(is_current_task, task) : NULL};
    if (probe.task_word) {
        *probe.task_word = NULL; /* so that the value is bound to the thread */
        find_word(remember, &probe);
        bind(find_locals_while_bound, &probe);
        *probe.task_word = task;
    }
    record(CCO_SWIFT_TASK, probe.task_word);
    record(CCO_SWIFT_TASK_LOCALS, probe.found);
    CCO_STORE(probed, true, release);
}

int cco_swift_probed_words(void) {
    int count = 0;
    for (int i = 0; i < CCO_SWIFT_WORDS; i++) count += offsets[i] != 0;
    return count;
}

bool cco_swift_locate_words(cco_thread *thread) {
    bool known = CCO_LOAD(probed, acquire);
    for (int i = 0; i < CCO_SWIFT_WORDS; i++) {
        bool found = known && offsets[i];
        thread->swift_words[i] =
            found ? (void **)((char *)__builtin_thread_pointer() + offsets[i]) : &thread->unswapped_word;
    }
    thread->swaps_by_calls = known && !offsets[CCO_SWIFT_ACCESSES];
    return known || !swift_beginAccess;
}

/* The runtime stacks a context's accesses on top of the thread's own, which therefore stay where they are. */
void cco_swift_swap_by_calls(cco_fiber *from, cco_fiber *to) {
    if (from->stack.slab) swift_task_exitThreadLocalContext(from->swift_context);
    if (to->stack.slab) swift_task_enterThreadLocalContext(to->swift_context);
}

void cco_swift_release(void *object) { swift_release(object); }

char *cco_swift_demangle(const char *symbol) {
    return swift_demangle ? swift_demangle(symbol, strlen(symbol), NULL, NULL, 0) : NULL;
}
