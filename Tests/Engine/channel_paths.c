/* A channel of words has quick paths, with its lock biased and without. They must do what the general path does. */
#include "base/lock.h"
#include "harness.h"

enum { STEPS = 60, SEEDS = 200 };

typedef struct {
    cco_channel *channel;
    cco_coroutine *coroutine;
    uint64_t element[3]; /* only the first word is ever set */
    cco_status status;
} call;

static cco_status send_element(void *context) {
    call *mine = context;
    mine->status = cco_channel_send(mine->channel, mine->element);
    return CCO_OK;
}

static cco_status receive_element(void *context) {
    call *mine = context;
    mine->status = cco_channel_receive(mine->channel, mine->element);
    return CCO_OK;
}

/* Cancelling with no pause after it leaves entries on the channel's lists that can no longer be claimed. */
static void play(uint64_t seed, size_t words, int32_t credit, call calls[STEPS]) {
    cco_this_thread()->bias_credit = credit;
    cco_channel *channel = cco_channel_create(words * sizeof(uint64_t), seed % 4);
    for (size_t step = 0; step < STEPS; step++) {
        call *next = &calls[step];
        *next = (call){.channel = channel, .element = {step + 1}, .status = CCO_FAILED};
        cco_coroutine *earlier = calls[cco_random_from(&seed, step + 1)].coroutine;
        switch (cco_random_from(&seed, 7)) {
        case 0: next->coroutine = cco_launch(NULL, send_element, next); break;
        case 1: next->coroutine = cco_launch(NULL, receive_element, next); break;
        case 2: next->status = cco_channel_try_send(channel, next->element); break;
        case 3: next->status = cco_channel_try_receive(channel, next->element); break;
        case 4: CHECK_OK(cco_pause()); break;
        default:
            if (earlier) cco_cancel(earlier);
        }
        if (cco_random_from(&seed, 2 * (size_t)STEPS) == 0) cco_channel_close(channel);
    }
    cco_channel_close(channel);
    for (size_t step = 0; step < STEPS; step++) {
        if (calls[step].coroutine) finish(calls[step].coroutine);
    }
    cco_channel_release(channel);
}

COROUTINE_TEST(quick_paths_agree_with_the_general_one) {
    int32_t most_credit = cco_has_membarrier ? CCO_STAKE : 0;
    int waits_that_succeeded = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        call general[STEPS];
        play(seed, 3, 0, general);
        for (int is_biased = 0; is_biased <= 1; is_biased++) {
            call quick[STEPS];
            play(seed, 1, is_biased * most_credit, quick);
            for (size_t step = 0; step < STEPS; step++) {
                CHECK_STATUS(quick[step].status, general[step].status);
                CHECK_EQUAL(quick[step].element[0], general[step].element[0]);
                waits_that_succeeded += quick[step].coroutine && quick[step].status == CCO_OK;
            }
        }
    }
    CHECK(waits_that_succeeded > SEEDS);
}
