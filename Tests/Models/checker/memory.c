#include "memory.h"
#include "sharing.h"

#include <string.h>

enum { MOST_VALUES = 200, UNSEEN_WRITE = 0x80 };

typedef struct {
    uint8_t lag[MOST_ATOMICS];   /* the age of the newest value that it has seen; the newest of all has age 0 */
    uint8_t unseen[MOST_PLAINS]; /* UNSEEN_WRITE for the last write, and a bit for each thread's reads since */
} view;

/* The views that are not a thread's. */
enum { PUBLISHED = CHECK_THREADS, FULL_FENCES, LIGHT_FENCES, HEAVY_FENCES, VIEWS };

typedef struct {
    view released;
    uint64_t bits;
    uint32_t is_update; /* nothing can come between it and the value before */
    uint32_t is_seq_cst;
} value;

static _Thread_local struct {
    view views[VIEWS];
    uint8_t start[MOST_ATOMICS + 8]; /* of each history in `values`, and then their end */
    value values[MOST_VALUES];       /* each history newest first */
} memory;

static int value_count(void) { return memory.start[shared.atomic_count]; }

static int history_length(int atomic) { return memory.start[atomic + 1] - memory.start[atomic]; }

static value *value_at(int atomic, int age) { return &memory.values[memory.start[atomic] + age]; }

/* Counts through `views`, and then through the values' own. */
static view *any_view(int number) {
    return number < VIEWS ? &memory.views[number] : &memory.values[number - VIEWS].released;
}

static uint8_t least(uint8_t a, uint8_t b) { return a < b ? a : b; }

static void catch_up(view *restrict behind, const view *restrict ahead) {
    for (int i = 0; i < MOST_ATOMICS; i++) behind->lag[i] = least(behind->lag[i], ahead->lag[i]);
    for (int i = 0; i < MOST_PLAINS; i++) behind->unseen[i] &= ahead->unseen[i];
}

static bool acquires(int order) { return order == memory_order_acquire || order >= memory_order_acq_rel; }

static bool releases(int order) { return order >= memory_order_release; }

/* ---- Atomics ---- */

/* Both supported processors are little-endian. */
static uint64_t read_bits(const void *address, int size) {
    uint64_t bits = 0;
    memcpy(&bits, address, size);
    return bits;
}

static bool would_write(const request *access, uint64_t old) {
    return access->operation == OP_COMPARE_EXCHANGE ? old == access->expected : access->operation != OP_LOAD;
}

static uint64_t new_bits(const request *access, uint64_t old) {
    uint64_t bits = access->operation == OP_ADD ? old + access->operand : access->operand;
    return read_bits(&bits, access->size);
}

uint64_t memory_apply_directly(const request *access) {
    uint64_t old = read_bits(access->address, access->size);
    uint64_t bits = new_bits(access, old);
    if (would_write(access, old)) memcpy(access->address, &bits, access->size);
    return old;
}

static void publish_seq_cst_stores(const view *own) {
    for (int atomic = 0; atomic < shared.atomic_count; atomic++) {
        uint8_t *published = &memory.views[PUBLISHED].lag[atomic];
        for (int age = own->lag[atomic]; age < *published; age++) {
            if (value_at(atomic, age)->is_seq_cst) *published = age;
        }
    }
}

/* Puts a value directly after the one that has this age. */
static void insert(view *own, int atomic, int age, const request *access, uint64_t bits) {
    if (value_count() == MOST_VALUES) search_give_up("the histories are too long");
    value new = {
        .bits = bits, .is_update = access->operation != OP_STORE, .is_seq_cst = access->order == memory_order_seq_cst};
    for (int i = 0; i < shared.atomic_count; i++) new.released.lag[i] = history_length(i);
    memset(new.released.unseen, 0xff, sizeof new.released.unseen);
    if (releases(access->order)) new.released = *own;
    value *place = value_at(atomic, age);
    if (new.is_update) catch_up(&new.released, &place->released); /* it continues a release sequence */

    memmove(place + 1, place, (memory.values + value_count() - place) * sizeof *place);
    *place = new;
    for (int i = atomic + 1; i <= shared.atomic_count; i++) memory.start[i]++;
    for (int i = 0, count = VIEWS + value_count(); i < count; i++) {
        any_view(i)->lag[atomic] += any_view(i)->lag[atomic] >= age;
    }
    own->lag[atomic] = place->released.lag[atomic] = age;
    if (age == 0) memcpy(access->address, &bits, access->size);
}

static bool access_history(int thread, const variable *target, const request *access, uint64_t *answer) {
    static const char *const names[] = {"loads", "stores", "exchanges", "adds to", "compares and swaps"};
    view *own = &memory.views[thread];
    int atomic = target->index;
    bool reads = access->operation != OP_STORE;
    bool reads_in_order = reads && access->order == memory_order_seq_cst;

    int oldest = target->is_lock ? 0 : own->lag[atomic];
    if (reads_in_order) {
        publish_seq_cst_stores(own);
        oldest = least(oldest, memory.views[PUBLISHED].lag[atomic]);
    }
    int age = search_choose(oldest + 1);
    const value *old = value_at(atomic, age);
    bool writes = would_write(access, old->bits);
    if (writes && age > 0 && value_at(atomic, age - 1)->is_update) return false;

    if (reads) {
        *answer = old->bits;
        own->lag[atomic] = age;
        bool has_failed = access->operation == OP_COMPARE_EXCHANGE && !writes;
        if (acquires(has_failed ? access->failure_order : access->order)) catch_up(own, &old->released);
        if (reads_in_order) publish_seq_cst_stores(own);
    }
    search_note(thread, names[access->operation], access->address, reads ? old->bits : access->operand, age,
                access->code);
    /* A failed try of a spin lock leaves nothing that another thread could tell from the value before. */
    bool is_idle = reads && new_bits(access, old->bits) == old->bits && !releases(access->order);
    if (writes && !is_idle) insert(own, atomic, age, access, new_bits(access, old->bits));
    return true;
}

static void fence(int thread, const request *access) {
    view *own = &memory.views[thread];
    if (access->operation == OP_LIGHT_FENCE) {
        if (!shared.has_heavy_fences) return;
        catch_up(own, &memory.views[HEAVY_FENCES]);
        catch_up(&memory.views[LIGHT_FENCES], own);
    } else {
        catch_up(own, &memory.views[FULL_FENCES]);
        if (access->operation == OP_HEAVY_FENCE) {
            catch_up(own, &memory.views[LIGHT_FENCES]);
            catch_up(&memory.views[HEAVY_FENCES], own);
        }
        catch_up(&memory.views[FULL_FENCES], own);
    }
    search_note(thread, "fences", NULL, 0, 0, access->code);
}

static variable *target_of(int thread, const request *access) {
    return sharing_note_use(access->address, true, access->size, thread, access->operation != OP_LOAD);
}

mobility memory_mobility(int thread, const request *access) {
    if (access->operation == OP_HEAVY_FENCE) sharing_learn(&shared.has_heavy_fences);
    if (access->operation == OP_LIGHT_FENCE && !shared.has_heavy_fences) return MOVES_FREELY;
    if (!access->address) return STAYS;
    variable *target = target_of(thread, access);
    if (target->index == PRIVATE) return MOVES_FREELY;
    if (access->operation == OP_STORE || access->order != memory_order_seq_cst) sharing_learn(&target->is_used_weakly);
    if (memory.views[thread].lag[target->index] > 0 && !target->is_lock) sharing_learn(&target->is_used_late[thread]);
    if (access->operation == OP_STORE) return MOVES_EARLIER;
    if (target->is_lock) return MOVES_LATER;
    return access->operation == OP_LOAD && access->order != memory_order_seq_cst ? MOVES_LATER : STAYS;
}

bool memory_apply(int thread, const request *access, uint64_t *answer) {
    if (!access->address) {
        fence(thread, access);
        return true;
    }
    variable *target = target_of(thread, access);
    if (target->index != PRIVATE) return access_history(thread, target, access, answer);
    *answer = memory_apply_directly(access);
    return true;
}

/* ---- Plain accesses ---- */

static void access_word(char *address, bool writes, void *code) {
    int plain = sharing_note_use(address, false, 0, running_thread, writes)->index;
    if (plain == PRIVATE) return;
    search_note(running_thread, writes ? "writes" : "reads", address, 0, 0, code);
    uint8_t *own = &memory.views[running_thread].unseen[plain];
    if (writes ? *own : *own & UNSEEN_WRITE) search_fail("race", "the last access is not ordered after an earlier one");
    for (int i = 0, count = VIEWS + value_count(); i < count; i++) {
        uint8_t *other = &any_view(i)->unseen[plain];
        if (other != own) *other = writes ? UNSEEN_WRITE : *other | 1 << running_thread;
    }
}

/* A variable is known by its first byte. A copy of a whole struct counts for the field at each multiple of eight. */
void memory_access_plainly(char *address, size_t size, bool writes, void *code) {
    if (running_thread < 0) return;
    for (size_t offset = 0; offset < size; offset += 8) access_word(address + offset, writes, code);
}

/* ---- The state as a whole ---- */

void memory_reset(void) {
    memset(&memory, 0, sizeof memory);
    for (int i = 0; i < shared.atomic_count; i++) {
        memory.values[i].bits = read_bits(shared.atomics[i]->address, shared.atomics[i]->size);
        memory.start[i + 1] = i + 1;
    }
}

static int oldest_readable(int atomic) {
    const variable *target = shared.atomics[atomic];
    uint8_t oldest = 0;
    for (int thread = 0; thread < CHECK_THREADS; thread++) {
        uint8_t lag = memory.views[thread].lag[atomic];
        if (target->is_used_late[thread] && lag > oldest) oldest = lag;
    }
    return target->is_used_weakly ? oldest : least(oldest, memory.views[PUBLISHED].lag[atomic]);
}

void memory_tidy(unsigned alive) {
    view hindmost = {0};
    for (int thread = 0; thread < CHECK_THREADS; thread++) {
        view *own = &memory.views[thread];
        if (!(alive & 1U << thread)) *own = (view){0};
        for (int i = 0; i < MOST_ATOMICS; i++) hindmost.lag[i] += own->lag[i] - least(own->lag[i], hindmost.lag[i]);
        for (int i = 0; i < MOST_PLAINS; i++) hindmost.unseen[i] |= own->unseen[i];
    }
    int kept = 0;
    for (int atomic = 0; atomic < shared.atomic_count; atomic++) {
        int length = oldest_readable(atomic) + 1;
        /* A lag that equals the length stands for any that is longer. */
        hindmost.lag[atomic] = shared.atomics[atomic]->is_lock ? 0 : least(hindmost.lag[atomic], length);
        if (kept != memory.start[atomic]) memmove(&memory.values[kept], value_at(atomic, 0), length * sizeof(value));
        memory.start[atomic] = kept;
        kept += length;
        memory.values[kept - 1].is_update = memory.values[kept - 1].is_seq_cst = false;
    }
    memory.start[shared.atomic_count] = kept;
    for (int i = 0; i < VIEWS + kept; i++) catch_up(any_view(i), &hindmost);
}

static size_t used_size(void) { return (char *)&memory.values[value_count()] - (char *)&memory; }

char *memory_save(char *to) { return mempcpy(to, &memory, used_size()); }

const char *memory_restore(const char *from) {
    memcpy(&memory, from, (char *)memory.values - (char *)&memory);
    memcpy(&memory, from, used_size());
    return from + used_size();
}
