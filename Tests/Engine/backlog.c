/* The order in which a pool starts work. */
#include "sched/backlog.h"
#include "harness.h"

static cco_runnable entries[1000];
static cco_backlog backlog;

static void add(int number, cco_priority_level priority) {
    entries[number].priority = priority;
    cco_backlog_add(&backlog, &entries[number]);
}

static void expect(cco_backlog *from, const int *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) CHECK_EQUAL(cco_backlog_take(from) - entries, numbers[i]);
}

#define EXPECT(from, ...) expect(from, (int[]){__VA_ARGS__}, COUNT(((int[]){__VA_ARGS__})))

TEST(backlog_starts_higher_priorities_first_and_each_in_order) {
    for (int i = 0; i < 8; i++) add(i, CCO_PRIORITY_BACKGROUND - i % 4);
    EXPECT(&backlog, 3, 7, 2, 6, 1, 5, 0, 4);
    CHECK(!cco_backlog_take(&backlog));
}

TEST(backlog_starves_no_priority) {
    for (int i = 0; i < CCO_PRIORITIES; i++) add(i, i);
    int turns[CCO_PRIORITIES] = {0};
    for (int i = 0; i < 3 * 128; i++) {
        cco_runnable *next = cco_backlog_take(&backlog);
        turns[next->priority]++;
        cco_backlog_add(&backlog, next);
    }
    for (int i = 1; i < CCO_PRIORITIES; i++) CHECK_EQUAL(turns[i], 1);
}

TEST(backlog_starts_nested_children_first_until_the_slice_ends) {
    add(0, CCO_PRIORITY_DEFAULT);
    for (int i = 1; i <= 3; i++) cco_backlog_nest(&backlog, &entries[i]);
    EXPECT(&backlog, 1);
    for (int i = 4; i <= 6; i++) cco_backlog_nest(&backlog, &entries[i]);
    EXPECT(&backlog, 4, 5);
    cco_backlog_end_slice(&backlog);
    EXPECT(&backlog, 0, 6, 2, 3);
}

TEST(backlog_gives_a_thief_its_most_urgent_work_and_knows_what_has_waited) {
    for (int i = 0; i < 4; i++) add(i, i == 3 ? CCO_PRIORITY_HIGH : CCO_PRIORITY_DEFAULT);
    CHECK_EQUAL(cco_backlog_age(&backlog, 100), 0);
    cco_backlog thief = {0};
    CHECK_EQUAL(cco_backlog_move(&backlog, &thief, 2), 2);
    EXPECT(&thief, 3, 0);
    add(4, CCO_PRIORITY_DEFAULT);
    EXPECT(&backlog, 1);
    CHECK_EQUAL(cco_backlog_age(&backlog, 130), 30);
    EXPECT(&backlog, 2);
    CHECK_EQUAL(cco_backlog_age(&backlog, 150), 0);
}

enum { CLIENTS = 200, REQUESTS = 50 };

static int served[CLIENTS];

static cco_status serve(void *count) {
    ++*(int *)count;
    return CCO_OK;
}

static cco_promise *gate;

/* With one thread, nobody gets a second turn before all have had their first. */
static cco_status keep_asking(void *count) {
    CHECK_OK(await_promise(gate));
    for (int request = 0; request < REQUESTS; request++) {
        finish(launch_on(NULL, serve, count));
        for (int other = 0; other < CLIENTS; other++) CHECK(served[other] >= request);
    }
    return CCO_OK;
}

static cco_status open_gate(void *unused) {
    (void)unused;
    cco_promise_fulfill(gate, NULL);
    return CCO_OK;
}

COROUTINE_TEST(clients_that_loop_on_launches_get_equal_shares) {
    cco_scheduler *pool = cco_pool_create(1);
    gate = cco_promise_create();
    cco_coroutine *clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) clients[i] = launch_on(pool, keep_asking, &served[i]);
    finish(launch_on(pool, open_gate, NULL));
    for (int i = 0; i < CLIENTS; i++) finish(clients[i]);
    cco_promise_release(gate);
    cco_pool_release(pool);
}

static cco_status extend_chain(void *is_over) {
    if (!*(atomic_int *)is_over) cco_release(launch_on(NULL, extend_chain, is_over));
    return CCO_OK;
}

static cco_status launch_a_chain_and_its_end(void *is_over) {
    cco_release(launch_on(NULL, extend_chain, is_over));
    finish(launch_on(NULL, count_one, is_over));
    return CCO_OK;
}

COROUTINE_TEST(endless_chain_of_launches_lets_an_older_one_start) {
    static atomic_int is_over;
    cco_scheduler *pool = cco_pool_create(1);
    finish(launch_on(pool, launch_a_chain_and_its_end, &is_over));
    cco_pool_release(pool);
}

static long most_stacks;

static cco_status grow(void *depth) {
    if (cco_census(CCO_COUNT_STACKS) > most_stacks) most_stacks = cco_census(CCO_COUNT_STACKS);
    cco_coroutine *children[10];
    for (size_t i = 0; depth && i < COUNT(children); i++) children[i] = launch_on(NULL, grow, (char *)depth - 1);
    for (size_t i = 0; depth && i < COUNT(children); i++) finish(children[i]);
    return CCO_OK;
}

/* In breadth, all 11,111 inner nodes would wait at once. Each time slice leaves a few behind. */
COROUTINE_TEST(tree_of_launches_unfolds_in_depth) {
    if (CCO_SANITIZED || getenv("COKIT_IS_EMULATED")) skip("here a time slice holds few starts");
    cco_scheduler *pool = cco_pool_create(1);
    finish(launch_on(pool, grow, (void *)5));
    CHECK(most_stacks < 3000);
    cco_pool_release(pool);
}
