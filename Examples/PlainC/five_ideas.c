/* Launch, await, generators, actors and tuples, in C with no Swift. */
#include <cco.h>
#include <stdio.h>

static cco_status count_down(void *from) {
    for (int number = *(int *)from; number > 0; number--) {
        cco_status status = cco_yield(&number);
        if (status != CCO_OK) return status;
    }
    return CCO_OK;
}

/* The actor's handler. Nothing else touches the total, so it needs no lock. */
static cco_status add(void *total, void *number, void **reply) {
    *(int *)total += *(int *)number;
    *reply = total;
    return CCO_OK;
}

static cco_status look_up(void *promise) {
    cco_status status = cco_delay(5 * CCO_MILLISECOND);
    cco_promise_fulfill(promise, cco_tuple("si", "countdown", 3));
    return status;
}

static cco_status sum_countdown(int from, int *total) {
    cco_mailbox *adder = cco_actor("adder", add, total);
    cco_generator *numbers = cco_sequence(count_down, &from);
    void *number;
    void *sum;
    cco_status status;
    while ((status = cco_next(numbers, &number)) == CCO_OK && (status = cco_actor_ask(adder, number, &sum)) == CCO_OK) {
        printf("generated %d, the actor's total is %d\n", *(int *)number, *(int *)sum);
    }
    cco_generator_release(numbers);
    cco_actor_release(adder);
    return status == CCO_CLOSED ? CCO_OK : status;
}

static cco_status demonstrate(void *promise) {
    cco_release(cco_launch("look-up", look_up, promise));
    void *tuple;
    cco_status status = cco_await(promise, &tuple);
    if (status != CCO_OK) return status;

    static int total;
    const char *name;
    int from;
    status = cco_unpack(tuple, "si", &name, &from);
    if (status == CCO_OK) {
        printf("awaited (%s, %d)\n", name, from);
        status = sum_countdown(from, &total);
    }
    cco_tuple_free(tuple);
    return status;
}

int main(void) {
    cco_promise *promise = cco_promise_create();
    cco_status status = cco_run(demonstrate, promise);
    cco_promise_release(promise);
    printf("finished: %s\n", cco_status_name(status));
    return status == CCO_OK ? 0 : 1;
}
