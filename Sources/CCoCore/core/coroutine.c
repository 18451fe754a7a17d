#include "core/coroutine.h"
#include "core/wait.h"
#include "fiber/swift_state.h"
#include "sched/resume.h"
#include "sched/scheduler.h"
#include "sync/channel.h"
#include "sync/generator.h"
#include "sync/group.h"

typedef struct {
    cco_roster roster;
    bool (*wanted)(cco_coroutine *coroutine, void *context);
    void *context;
} gathering;

static cco_coroutine *allocate(cco_thread *thread) {
    cco_waiter *spare = thread->spare_coroutines;
    if (!spare) return cco_checked(malloc(sizeof(cco_coroutine)));
    thread->spare_coroutines = spare->next;
    thread->spare_coroutine_count--;
    return cco_coroutine_of(spare);
}

static void deallocate(cco_coroutine *coroutine) {
    cco_thread *thread = cco_this_thread();
    if (CCO_SANITIZED || thread->spare_coroutine_count == CCO_CACHED_COROUTINES) {
        free(coroutine);
        return;
    }
    coroutine->waiter.next = thread->spare_coroutines;
    thread->spare_coroutines = &coroutine->waiter;
    thread->spare_coroutine_count++;
}

static void run_body(cco_fiber *fiber) {
    cco_coroutine *coroutine = fiber->coroutine;
    coroutine->entry(coroutine->context, CCO_OK);
    coroutine->departure = CCO_ENDED;
    cco_fiber_exit(fiber, coroutine->resumer, (uintptr_t)coroutine);
}

/* In this order, so that whoever finds it gone from the tree sees it finished, and a dump never reads a stack that
 * was given back. */
static void finish(cco_coroutine *coroutine, cco_thread *thread) {
    CCO_STORE(coroutine->finished, true, release);
    cco_region_dissolve(&coroutine->region);
    if (coroutine->fiber) cco_fiber_destroy(coroutine->fiber, thread);
    cco_count_add(thread, CCO_COUNT_COROUTINES, -1);
    cco_latch_open(&coroutine->ended);
    if (coroutine->group) cco_group_dismiss(coroutine->group);
    if (coroutine->handle) cco_swift_release(coroutine->handle);
    cco_release(coroutine);
}

static void skip_body(cco_coroutine *coroutine, cco_status why) {
    cco_frame frame;
    cco_mask_enter(&frame);
    coroutine->entry(coroutine->context, why);
    cco_mask_leave(&frame);
}

static bool gather_one(cco_region *region, void *context) {
    gathering *search = context;
    if (region->kind != CCO_REGION_COROUTINE) return true;
    cco_coroutine *coroutine = CCO_CONTAINER(region, cco_coroutine, region);
    if (!search->wanted(coroutine, search->context)) return true;
    cco_roster *roster = &search->roster;
    if (roster->count == roster->capacity) {
        roster->capacity = roster->capacity ? 2 * roster->capacity : 16;
        roster->items = cco_checked(reallocarray(roster->items, roster->capacity, sizeof(cco_coroutine *)));
    }
    cco_coroutine_retain(coroutine);
    roster->items[roster->count++] = coroutine;
    return true;
}

cco_coroutine *cco_coroutine_create(const cco_launch_options *options, const char *name) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = allocate(thread);
    coroutine->waiter = (cco_waiter){.wake = cco_coroutine_wake};
    coroutine->top = coroutine->fiber = NULL;
    cco_region_init(&coroutine->region, CCO_REGION_COROUTINE, &coroutine->waiter);
    coroutine->scheduler = NULL;
    atomic_init(&coroutine->home, NULL);
    coroutine->entry = options->entry;
    coroutine->context = options->context;
    coroutine->handle = options->handle;
    coroutine->group = options->group;
    coroutine->mailbox = options->mailbox ? cco_channel_retain(options->mailbox) : NULL;
    cco_latch_init(&coroutine->ended);
    coroutine->name = name ? cco_checked(strdup(name)) : NULL;
    coroutine->file = options->site.file;
    coroutine->line = options->site.line;
    atomic_init(&coroutine->references, options->handle ? 2 : 1);
    atomic_init(&coroutine->handshake, 0);
    atomic_init(&coroutine->finished, false);
    coroutine->stack_class = cco_stack_class(options->stack_size);
    cco_count_add(thread, CCO_COUNT_COROUTINES, 1);

    cco_region *parent = &cco_root_region;
    if (options->group) {
        parent = cco_group_region(options->group);
    } else if (!options->detached) {
        parent = cco_region_for_children(thread->fiber);
    }
    cco_region_attach(&coroutine->region, parent);
    return coroutine;
}

void cco_coroutine_start(cco_coroutine *coroutine, cco_scheduler *scheduler, cco_start start) {
    cco_thread *thread = cco_this_thread();
    cco_status status = cco_scheduler_take(scheduler, coroutine, thread, start);
    if (CCO_UNLIKELY(status != CCO_OK)) {
        skip_body(coroutine, status);
        finish(coroutine, thread);
    }
}

bool cco_coroutine_bind(cco_coroutine *coroutine, cco_thread *thread) {
    cco_status status = CCO_CANCELLED;
    if (CCO_LIKELY(!cco_region_is_cancelled(&coroutine->region))) {
        cco_fiber *fiber = cco_fiber_create(thread, coroutine->stack_class, run_body);
        if (CCO_LIKELY(fiber)) {
            fiber->coroutine = coroutine;
            fiber->region = &coroutine->region;
            fiber->name = coroutine->name;
            fiber->site = cco_coroutine_site(coroutine);
            coroutine->top = coroutine->fiber = fiber;
            return true;
        }
        status = CCO_OUT_OF_RESOURCES;
    }
    skip_body(coroutine, status);
    cco_coroutine_end(coroutine, thread);
    return false;
}

void cco_coroutine_end(cco_coroutine *coroutine, cco_thread *thread) {
    cco_scheduler *scheduler = coroutine->scheduler;
    cco_loop *loop = coroutine->waiter.loop;
    finish(coroutine, thread);
    scheduler->kind->dismiss(scheduler, loop);
}

void cco_coroutine_retain(cco_coroutine *coroutine) {
    atomic_fetch_add_explicit(&coroutine->references, 1, memory_order_relaxed);
}

void cco_release(cco_coroutine *coroutine) {
    if (!cco_drop_reference(&coroutine->references)) return;
    if (coroutine->mailbox) cco_channel_release(coroutine->mailbox);
    if (coroutine->name) free(coroutine->name);
    deallocate(coroutine);
}

void cco_cancel(cco_coroutine *coroutine) {
    /* Not twice: that would reach children launched under a shield since the first time. */
    if (cco_coroutine_is_finished(coroutine) || cco_coroutine_is_cancelled(coroutine)) return;
    cco_region_cancel(&coroutine->region);
}

cco_status cco_join(cco_coroutine *coroutine) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK || cco_coroutine_is_finished(coroutine)) return status;
    if (coroutine == cco_coroutine_current()) return cco_refuse(CCO_MISUSE, "a coroutine cannot join itself");
    return cco_latch_wait_in(&coroutine->ended, cco_this_thread()->fiber->region, "a coroutine's end");
}

cco_roster cco_roster_gather(cco_region *top, bool (*wanted)(cco_coroutine *coroutine, void *context), void *context) {
    gathering search = {.wanted = wanted, .context = context};
    cco_region_walk(top, gather_one, &search);
    return search.roster;
}

void cco_roster_free(cco_roster roster) {
    for (size_t i = 0; i < roster.count; i++) cco_release(roster.items[i]);
    free(roster.items);
}

cco_coroutine *cco_coroutine_current(void) { return cco_this_thread()->fiber->coroutine; }
void *cco_coroutine_handle(cco_coroutine *coroutine) { return coroutine->handle; }
void cco_coroutine_set_handle(cco_coroutine *coroutine, void *handle) { coroutine->handle = handle; }
const char *cco_coroutine_name(cco_coroutine *coroutine) { return coroutine->name; }
cco_site cco_coroutine_site(cco_coroutine *coroutine) { return (cco_site){coroutine->file, coroutine->line}; }
bool cco_coroutine_is_finished(cco_coroutine *coroutine) { return CCO_LOAD(coroutine->finished, acquire); }
bool cco_coroutine_is_cancelled(cco_coroutine *coroutine) { return cco_region_is_cancelled(&coroutine->region); }
cco_latch *cco_coroutine_ended(cco_coroutine *coroutine) { return &coroutine->ended; }
