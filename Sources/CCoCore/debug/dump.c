/* Describes live coroutines without stopping them and at no cost to them: the cancellation tree already lists them all.
 * Each is sketched while its region is locked, which keeps its stack mapped, and is written out afterwards. */
#include "debug/dump.h"
#include "debug/symbols.h"
#include "sync/generator.h"
#include "task/coroutine.h"

enum { MOST_FRAMES = 48 };

typedef struct sketch {
    STAILQ_ENTRY(sketch) link;
    cco_coroutine *coroutine; /* retained; NULL for a generator */
    cco_site generator_site;
    bool has_started;
    const char *waits_on; /* NULL unless it is parked */
    size_t frame_count;
    uintptr_t frames[];
} sketch;

typedef struct {
    cco_scheduler *only;
    STAILQ_HEAD(, sketch) sketches;
} survey;

static void add(survey *all, const sketch *outline, const uintptr_t *frames, size_t frame_count) {
    sketch *fresh = cco_checked(malloc(sizeof *fresh + frame_count * sizeof *frames));
    *fresh = *outline;
    fresh->frame_count = frame_count;
    memcpy(fresh->frames, frames, frame_count * sizeof *frames);
    STAILQ_INSERT_TAIL(&all->sketches, fresh, link);
}

/* A generator hangs under its consumer while its body waits. */
static void sketch_generator(cco_region *region, survey *all) {
    if (region->parent == &cco_root_region) return;
    uintptr_t frames[MOST_FRAMES];
    cco_fiber *fiber = cco_generator_fiber(region);
    add(all, &(sketch){.generator_site = fiber->site}, frames, cco_fiber_backtrace(fiber, frames, MOST_FRAMES));
}

/* It reads what the coroutine writes without a lock, so it believes only a wait that lasts the whole look. */
__attribute__((no_sanitize("address", "thread"))) static bool sketch_one(cco_region *region, void *context) {
    survey *all = context;
    if (region->kind == CCO_REGION_GENERATOR && !all->only) sketch_generator(region, all);
    if (region->kind != CCO_REGION_COROUTINE) return true;
    cco_coroutine *coroutine = CCO_CONTAINER(region, cco_coroutine, region);
    if (all->only && CCO_LOAD(coroutine->home, relaxed) != all->only) return true;

    uintptr_t frames[MOST_FRAMES];
    size_t frame_count = 0;
    const char *waits_on = NULL;
    cco_fiber *own = *(cco_fiber *volatile *)&coroutine->fiber;
    if (own && cco_waiter_is_armed(&coroutine->ready.waiter)) {
        atomic_thread_fence(memory_order_acquire); /* pairs with the arming, which came after the fiber was made */
        waits_on = *(const char *volatile *)&coroutine->waits_on;
        if (!all->only) frame_count = cco_fiber_backtrace(own, frames, MOST_FRAMES);
        if (!cco_waiter_is_armed(&coroutine->ready.waiter)) waits_on = NULL;
    }
    cco_coroutine_retain(coroutine);
    add(all, &(sketch){.coroutine = coroutine, .has_started = own, .waits_on = waits_on}, frames,
        waits_on ? frame_count : 0);
    return true;
}

static void write_heading(const sketch *one, FILE *out) {
    cco_coroutine *coroutine = one->coroutine;
    if (!coroutine) {
        fprintf(out, "  in the generator made at %s:%u\n", one->generator_site.file, one->generator_site.line);
        return;
    }
    fputs(coroutine->mailbox ? "actor " : "coroutine ", out);
    if (coroutine->name) fprintf(out, "\"%s\" ", coroutine->name);
    fprintf(out, "launched at %s:%u: ", coroutine->file, coroutine->line);
    if (one->waits_on) {
        fprintf(out, "parked, waiting on %s", one->waits_on);
    } else {
        fputs(one->has_started ? "running or ready" : "not started", out);
    }
    fputs(cco_coroutine_is_cancelled(coroutine) ? ", cancelled\n" : "\n", out);
}

static void write_out(const sketch *one, cco_symbols *symbols, FILE *out) {
    write_heading(one, out);
    for (size_t i = 0; i < one->frame_count; i++) {
        fprintf(out, "    #%zu ", i);
        cco_symbols_print(symbols, one->frames[i], out);
        fputc('\n', out);
    }
}

char *cco_describe(cco_scheduler *only) {
    survey all = {only, STAILQ_HEAD_INITIALIZER(all.sketches)};
    cco_region_walk(&cco_root_region, sketch_one, &all);

    char *text = NULL;
    size_t length;
    FILE *out = cco_checked(open_memstream(&text, &length));
    cco_symbols symbols = {0};
    for (sketch *one; (one = STAILQ_FIRST(&all.sketches));) {
        STAILQ_REMOVE_HEAD(&all.sketches, link);
        write_out(one, &symbols, out);
        if (one->coroutine) cco_release(one->coroutine);
        free(one);
    }
    cco_symbols_free(&symbols);
    fclose(out);
    return cco_checked(text);
}

char *cco_dump(void) { return cco_describe(NULL); }
