/* Swift keeps task-local values in a list, newest first, whose head is in the current Task or, outside any, behind a
 * thread-local word. Leaving `withValue` frees that binding, so code that may outlast it gets a copy of the list.
 *
 * A copy never changes: the runtime puts new bindings in front of it, and removes only those. So any number of
 * coroutines can share one, and a launcher that has bound nothing since it started passes its own on. */
#include "fiber/task_locals.h"
#include "fiber/fiber.h"
#include "fiber/swift_state.h"

/* The start of a type's value witness table, which is part of Swift's stable ABI. */
typedef struct {
    void *copy_buffer;
    void (*destroy)(void *value, const void *type);
    void *(*copy)(void *to, const void *from, const void *type);
    void *other_operations[5];
    size_t size;
    size_t stride;
    uint8_t alignment_mask;
} witnesses;

/* The runtime's list entry. The value follows it. A marker has the first word only. */
typedef struct {
    uintptr_t next_and_kind;
    const void *key;
    const witnesses *const *type;
} binding;

enum {
    KIND_BITS = 7,
    IS_MARKER = 4,
    ENDS_LOOKUP = 6 /* the marker that hides all older values, as from an isolated deinit */
};

struct cco_task_locals {
    _Atomic uint32_t references;
    binding *first; /* never NULL */
};

CCO_SWIFT_RUNTIME void *swift_task_localValueGet(const void *key);

static binding *next_of(const binding *entry) { return (binding *)(entry->next_and_kind & ~(uintptr_t)KIND_BITS); }

static size_t value_offset(const binding *entry) {
    size_t mask = entry->type[-1]->alignment_mask;
    return (sizeof *entry + mask) & ~mask;
}

static void *value_of(const binding *entry) { return (char *)entry + value_offset(entry); }

static binding *current_head(void) {
    void **task = cco_swift_word(CCO_SWIFT_TASK);
    if (!task || !cco_swift_locals_are_known()) return NULL;
    void **head = *task ? cco_swift_locals_of_task(*task) : *cco_swift_word(CCO_SWIFT_TASK_LOCALS);
    return head ? *head : NULL;
}

static bool has_key(const binding *list, const void *key) {
    while (list && list->key != key) list = next_of(list);
    return list != NULL;
}

static binding *copy_onto(binding *list, const binding *original) {
    const witnesses *type = original->type[-1];
    binding *copy = cco_checked(malloc(value_offset(original) + type->size));
    *copy = (binding){(uintptr_t)list, original->key, original->type};
    type->copy(value_of(copy), value_of(original), original->type);
    return copy;
}

cco_task_locals *cco_task_locals_capture(void) {
    const binding *entry = current_head();
    if (!entry) return NULL;
    cco_task_locals *locals = cco_this_thread()->fiber->inherited_locals;
    if (locals && locals->first == entry) {
        atomic_fetch_add_explicit(&locals->references, 1, memory_order_relaxed);
        return locals;
    }
    binding *copies = NULL;
    for (; entry && (entry->next_and_kind & ENDS_LOOKUP) != ENDS_LOOKUP; entry = next_of(entry)) {
        if (!(entry->next_and_kind & IS_MARKER) && !has_key(copies, entry->key)) copies = copy_onto(copies, entry);
    }
    if (!copies) return NULL;
    locals = cco_checked(malloc(sizeof *locals));
    atomic_init(&locals->references, 1);
    locals->first = copies;
    return locals;
}

void cco_task_locals_release(cco_task_locals *locals) {
    if (!cco_drop_reference(&locals->references)) return;
    for (binding *entry = locals->first, *next; entry; entry = next) {
        next = next_of(entry);
        entry->type[-1]->destroy(value_of(entry), entry->type);
        free(entry);
    }
    free(locals);
}

/* Out of line, so that the word is looked up anew: the fiber may have changed threads since the last call. */
CCO_NOINLINE static void bind_to_fiber(cco_task_locals *locals, binding **head) {
    cco_thread *thread = cco_this_thread();
    if (!cco_fibers_of(thread)->prepared && thread->fiber != thread->root)
        return; /* its words do not follow the fiber yet */
    thread->fiber->inherited_locals = locals;
    *cco_swift_word(CCO_SWIFT_TASK_LOCALS) = head;
}

void cco_task_locals_call(cco_task_locals *locals, cco_completion entry, void *context) {
    binding *head = locals->first; /* the runtime frees a head only when its list is empty, which this never is */
    bind_to_fiber(locals, &head);
    entry(context, CCO_OK);
    bind_to_fiber(NULL, NULL);
    cco_task_locals_release(locals);
}

void cco_task_locals_lend(void *task) {
    binding *head = cco_task_locals_may_be_bound(cco_this_thread()) ? current_head() : NULL;
    if (head) *cco_swift_locals_of_task(task) = head;
}

void cco_task_locals_take_back(void *task) {
    if (cco_swift_locals_are_known()) *cco_swift_locals_of_task(task) = NULL;
}

bool cco_task_locals_start_with(const void *head, const void *key) {
    const binding *first = head;
    return !(first->next_and_kind & IS_MARKER) && first->key == key && value_of(first) == swift_task_localValueGet(key);
}
