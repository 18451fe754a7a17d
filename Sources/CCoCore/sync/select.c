/* Select holds one lock at a time. It first tries the cases in random order. If none can go, it signs up with each.
 * Should one turn out ready meanwhile, it cannot simply do it, since another source may be claiming it at that moment;
 * so it claims itself, withdraws, and tries again. */
#include "loop/timers.h"
#include "sync/source.h"

enum { CASES_ON_STACK = 8 };

typedef struct {
    const cco_case *cases;
    size_t count;
    size_t *order;       /* the cases that have a source */
    size_t source_count; /* of `order` */
    cco_entry *entries;  /* beside `order` */
    size_t soonest;      /* the first `after` to fall due, or `count` */
    size_t otherwise;    /* or `count` */
    cco_loop *poller;    /* whose epoll serves the descriptors among the cases, if there are any */
    cco_timer timer;
    cco_entry timer_entry;
} selection;

static void fire(cco_timer *timer, cco_queue *claimed) {
    cco_entry *entry = &CCO_CONTAINER(timer, selection, timer)->timer_entry;
    if (cco_entry_claim(entry, CCO_OK)) cco_queue_push(claimed, entry->waiter);
}

static void sort_cases(selection *select) {
    select->source_count = 0;
    select->soonest = select->otherwise = select->count;
    for (size_t i = 0; i < select->count; i++) {
        const cco_case *what = &select->cases[i];
        if (CCO_LIKELY(what->source)) {
            select->order[select->source_count++] = i;
        } else if (what->kind == CCO_CASE_OTHERWISE) {
            if (select->otherwise == select->count) select->otherwise = i;
        } else if (select->soonest == select->count || what->nanoseconds < select->cases[select->soonest].nanoseconds) {
            select->soonest = i;
        }
    }
}

/* Shuffles `order` as it goes, so every ready case is equally likely to come first. */
CCO_INLINE cco_status try_each(const cco_case *cases, size_t *order, size_t count, size_t *chosen) {
    cco_thread *thread = cco_this_thread();
    for (size_t left = count; left > 0; left--) {
        size_t pick = cco_random_below(thread, left);
        size_t index = order[pick];
        cco_status status = cases[index].source ? cco_case_try(&cases[index]) : CCO_WOULD_WAIT;
        if (CCO_LIKELY(status != CCO_WOULD_WAIT)) {
            *chosen = index;
            return status;
        }
        order[pick] = order[left - 1];
        order[left - 1] = index;
    }
    return CCO_WOULD_WAIT;
}

/* Counts those that it has signed up with in `done`. CCO_WOULD_WAIT if the next was ready. */
static cco_status sign_up(selection *select, cco_thread *thread, cco_waiter *waiter, size_t *done) {
    cco_status status = CCO_OK;
    while (status == CCO_OK && *done < select->source_count) {
        const cco_case *what = &select->cases[select->order[*done]];
        cco_sign_up_place place = cco_case_place(what);
        cco_lock_acquire(place.lock, thread);
        if (CCO_UNLIKELY(cco_case_is_of_descriptor(what))) {
            status = cco_descriptor_arm(what, select->poller);
        } else if (cco_case_is_ready(what, waiter)) {
            status = CCO_WOULD_WAIT;
        }
        if (status == CCO_OK) cco_waitlist_add(place.list, place.lock, &select->entries[(*done)++], waiter, what->slot);
        cco_lock_release(place.lock, thread);
    }
    return status;
}

static const char *describe(const selection *select) {
    if (select->source_count == 0) return "a delay";
    const cco_case *first = &select->cases[select->order[0]];
    return select->source_count == 1 && cco_case_is_of_descriptor(first) ? cco_descriptor_wait_name(first) : "a select";
}

/* CCO_WOULD_WAIT means that a case became ready, and the tries should be repeated. */
static cco_status wait_for_one(selection *select, int64_t due, size_t *chosen) {
    cco_thread *thread = cco_this_thread();
    cco_region *region = thread->fiber->region;
    cco_waiter *waiter = cco_wait_arm(thread, region);
    size_t signed_up = 0;
    cco_status status = sign_up(select, thread, waiter, &signed_up);
    bool timed = status == CCO_OK && due != CCO_NEVER;
    if (timed) {
        select->timer_entry.waiter = waiter;
        status = cco_timer_start(&select->timer, thread, due, fire);
        timed = status == CCO_OK;
    }
    /* To give up it must win its own claim. If it loses, the winner is about to wake it. */
    if (status == CCO_OK || !cco_waiter_interrupt(waiter, region)) {
        cco_park(thread, region, describe(select));
        thread = cco_this_thread();
        status = CCO_CANCELLED;
    } else {
        cco_wait_give_up(thread);
    }

    if (timed) cco_timer_stop(&select->timer, thread);
    for (size_t i = 0; i < signed_up; i++) cco_entry_withdraw(&select->entries[i], thread);
    uintptr_t claim = CCO_LOAD(waiter->claim, relaxed);
    if (claim == CCO_INTERRUPTED) return status;
    if (claim == (uintptr_t)&select->timer_entry + 1) {
        *chosen = select->soonest;
        return CCO_OK;
    }
    size_t winner = (claim - 1 - (uintptr_t)select->entries) / sizeof(cco_entry);
    *chosen = select->order[winner];
    return select->entries[winner].status;
}

static cco_status wait_until_chosen(selection *select, size_t *chosen) {
    bool has_after = select->soonest < select->count;
    int64_t delay = has_after ? select->cases[select->soonest].nanoseconds : CCO_NEVER;
    if (delay <= 0 || select->otherwise < select->count) {
        *chosen = delay <= 0 ? select->soonest : select->otherwise;
        return CCO_OK;
    }
    cco_status status = cco_may_suspend(cco_this_thread());
    if (status != CCO_OK) return status;
    select->poller = NULL;
    for (size_t i = 0; i < select->count && !select->poller; i++) {
        if (cco_case_is_of_descriptor(&select->cases[i])) status = cco_poller_begin(&select->poller);
        if (status != CCO_OK) return status;
    }
    int64_t due = cco_timer_due(cco_this_thread(), delay);
    do {
        status = wait_for_one(select, due, chosen);
        if (status == CCO_WOULD_WAIT) status = try_each(select->cases, select->order, select->source_count, chosen);
    } while (status == CCO_WOULD_WAIT);
    if (select->poller) cco_poller_end(select->poller);
    return status;
}

CCO_NOINLINE static cco_status choose_by_waiting(const cco_case *cases, size_t *order, size_t count, size_t *chosen) {
    cco_entry few[CASES_ON_STACK];
    selection select;
    select.cases = cases;
    select.count = count;
    select.order = order;
    select.entries = count <= CASES_ON_STACK ? few : cco_checked(reallocarray(NULL, count, sizeof *few));
    sort_cases(&select);
    cco_status status = wait_until_chosen(&select, chosen);
    if (select.entries != few) free(select.entries);
    return status;
}

CCO_INLINE cco_status choose(const cco_case *cases, size_t count, size_t *chosen, bool tries_first) {
    if (count == 0) return cco_refuse(CCO_MISUSE, "co_select needs at least one case");
    size_t few[CASES_ON_STACK] = {0, 1, 2, 3, 4, 5, 6, 7};
    size_t *order = few;
    if (CCO_UNLIKELY(count > CASES_ON_STACK)) {
        order = cco_checked(reallocarray(NULL, count, sizeof *order));
        for (size_t i = 0; i < count; i++) order[i] = i;
    }
    cco_status status = tries_first ? try_each(cases, order, count, chosen) : CCO_WOULD_WAIT;
    if (status == CCO_WOULD_WAIT) status = choose_by_waiting(cases, order, count, chosen);
    if (order != few) free(order);
    return status;
}

CCO_NOINLINE static cco_status check_and_choose(const cco_case *cases, size_t count, size_t *chosen) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    status = choose(cases, count, chosen, true);
    return cco_is_exploring(cco_this_thread()) ? cco_give_way_after(status) : status;
}

cco_status cco_select(const cco_case *cases, size_t count, size_t *chosen) {
    *chosen = count;
    if (!cco_may_proceed(cco_thread_if_attached())) return check_and_choose(cases, count, chosen);
    return choose(cases, count, chosen, true);
}

cco_status cco_select_waiting(const cco_case *cases, size_t count, size_t *chosen) {
    *chosen = count;
    return choose(cases, count, chosen, false);
}

cco_status cco_delay(int64_t nanoseconds) {
    if (nanoseconds <= 0) return cco_pause();
    size_t chosen;
    return cco_select(&(cco_case){.kind = CCO_CASE_AFTER, .nanoseconds = nanoseconds}, 1, &chosen);
}
