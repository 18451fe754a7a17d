#include "harness.h"

typedef struct {
    cco_channel *channel;
    int value;
    cco_status status;
} transfer;

static cco_status send_one(void *context) {
    transfer *mine = context;
    mine->status = cco_channel_send(mine->channel, &mine->value);
    return CCO_OK;
}

static cco_status receive_one(void *context) {
    transfer *mine = context;
    mine->status = cco_channel_receive(mine->channel, &mine->value);
    return CCO_OK;
}

static cco_coroutine *park(cco_body body, transfer *mine) {
    cco_coroutine *coroutine = cco_launch(NULL, body, mine);
    CHECK_OK(cco_pause());
    return coroutine;
}

static int take(cco_channel *channel) {
    int value = -1;
    CHECK_OK(cco_channel_receive(channel, &value));
    return value;
}

COROUTINE_TEST(waiting_senders_follow_the_buffer_in_order) {
    for (size_t capacity = 0; capacity <= 3; capacity++) {
        cco_channel *channel = cco_channel_create(sizeof(int), capacity);
        transfer sends[5];
        cco_coroutine *senders[COUNT(sends)];
        for (size_t i = 0; i < COUNT(sends); i++) {
            sends[i] = (transfer){channel, (int)i, CCO_FAILED};
            senders[i] = park(send_one, &sends[i]);
            CHECK_STATUS(sends[i].status, i < capacity ? CCO_OK : CCO_FAILED);
        }
        CHECK_STATUS(cco_channel_try_send(channel, &(int){9}), CCO_WOULD_WAIT);
        for (size_t i = 0; i < COUNT(sends); i++) {
            CHECK_EQUAL(take(channel), i);
            finish(senders[i]);
            CHECK_OK(sends[i].status);
        }
        CHECK_STATUS(cco_channel_try_receive(channel, &(int){0}), CCO_WOULD_WAIT);
        cco_channel_release(channel);
    }
}

TEST(unbounded_channel_keeps_odd_sized_elements_as_it_wraps_and_grows) {
    typedef struct {
        char bytes[13];
    } odd;
    cco_channel *channel = cco_channel_create(sizeof(odd), CCO_UNBOUNDED);
    odd element;
    char sent = 0;
    char received = 0;
    for (int i = 0; i < 10000; i++) {
        for (int j = 0; j < 2; j++) CHECK_OK(cco_channel_send(channel, memset(&element, sent++, sizeof element)));
        CHECK_OK(cco_channel_try_receive(channel, &element));
        CHECK(element.bytes[0] == received && element.bytes[12] == received);
        received++;
    }
    cco_channel_release(channel);
}

COROUTINE_TEST(closing_wakes_waiters_and_keeps_the_buffer) {
    cco_channel *full = cco_channel_create(sizeof(int), 1);
    cco_channel *empty = cco_channel_create(sizeof(int), 1);
    CHECK_OK(cco_channel_try_send(full, &(int){7}));
    transfer send = {full, 8, CCO_FAILED};
    transfer receive = {empty, 0, CCO_FAILED};
    cco_coroutine *waiters[] = {park(send_one, &send), park(receive_one, &receive)};
    CHECK(cco_channel_close(full) && cco_channel_close(empty) && !cco_channel_close(full));
    for (size_t i = 0; i < COUNT(waiters); i++) finish(waiters[i]);
    CHECK_STATUS(send.status, CCO_CLOSED);
    CHECK_STATUS(receive.status, CCO_CLOSED);
    CHECK_STATUS(cco_channel_try_send(full, &send.value), CCO_CLOSED);
    CHECK_EQUAL(take(full), 7);
    CHECK_STATUS(cco_channel_try_receive(full, &receive.value), CCO_CLOSED);
    cco_channel_release(full);
    cco_channel_release(empty);
}

COROUTINE_TEST(receiver_that_was_cancelled_first_takes_nothing) {
    transfer receive = {cco_channel_create(sizeof(int), 1), 0, CCO_FAILED};
    cco_coroutine *receiver = park(receive_one, &receive);
    cco_cancel(receiver);
    CHECK_OK(cco_channel_try_send(receive.channel, &(int){7}));
    finish(receiver);
    CHECK_STATUS(receive.status, CCO_CANCELLED);
    CHECK_OK(cco_channel_try_receive(receive.channel, &receive.value));
    cco_channel_release(receive.channel);
}

COROUTINE_TEST(receiver_that_was_served_first_keeps_its_element) {
    transfer receive = {cco_channel_create(sizeof(int), 0), 0, CCO_FAILED};
    cco_coroutine *receiver = park(receive_one, &receive);
    CHECK_OK(cco_channel_try_send(receive.channel, &(int){7}));
    cco_cancel(receiver);
    finish(receiver);
    CHECK_OK(receive.status);
    CHECK_EQUAL(receive.value, 7);
    cco_channel_release(receive.channel);
}

COROUTINE_TEST(always_ready_loop_starves_nobody) {
    cco_channel *channel = cco_channel_create(sizeof(int), 1);
    atomic_int runs = 0;
    cco_release(cco_launch(NULL, count_one, &runs));
    while (!runs) {
        CHECK_OK(cco_channel_send(channel, &(int){1}));
        take(channel);
    }
    cco_channel_release(channel);
}
