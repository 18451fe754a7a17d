/* An actor for C: a coroutine that calls a handler for each message in a mailbox. */
#include "api/api.h"

typedef struct {
    uintptr_t address;
    void *message;
} envelope;

typedef struct {
    cco_mailbox *mailbox; /* retained */
    cco_handler handler;
    void *state;
} actor;

static void reject(void *promise, cco_status why) {
    cco_promise_reject(promise, why);
    cco_promise_release(promise);
}

static void answer(cco_reply *reply, void *value) {
    uintptr_t address = cco_reply_answer(reply, (void *)&value);
    if (!(address & 1)) return;
    cco_promise *promise = (cco_promise *)(address - 1);
    cco_promise_fulfill(promise, value);
    cco_promise_release(promise);
}

static cco_status serve(void *context) {
    actor *self = context;
    envelope next;
    cco_status status;
    while ((status = cco_channel_receive(cco_mailbox_channel(self->mailbox), &next)) == CCO_OK) {
        cco_reply reply = {self->mailbox, next.address};
        void *value = NULL;
        cco_status outcome = self->handler(self->state, next.message, &value);
        if (outcome == CCO_OK) {
            answer(&reply, value);
        } else {
            cco_reply_refuse(&reply, outcome);
        }
    }
    return status == CCO_CLOSED ? CCO_OK : status;
}

static void shut_down(void *context) {
    actor *self = context;
    cco_mailbox_shut_down(self->mailbox);
    cco_mailbox_release(self->mailbox);
    free(self);
}

cco_mailbox *cco_actor(const char *name, cco_handler handler, void *state) {
    static const cco_element envelopes = {.size = sizeof(envelope), .alignment = _Alignof(envelope)};
    static const cco_element answers = {.size = sizeof(void *), .alignment = _Alignof(void *)};
    cco_mailbox *mailbox = cco_mailbox_create(&envelopes, &answers, CCO_UNBOUNDED, reject);
    actor *self = cco_checked(malloc(sizeof *self));
    *self = (actor){cco_mailbox_retain(mailbox), handler, state};
    cco_coroutine *coroutine = cco_launch_with(NULL, name, serve, self, cco_mailbox_channel(mailbox), shut_down);
    cco_mailbox_set_actor(mailbox, coroutine);
    cco_release(coroutine);
    return mailbox;
}

cco_promise *cco_actor_send(cco_mailbox *mailbox, void *message) {
    cco_promise *reply = cco_promise_create();
    cco_mailbox_send(mailbox, &(envelope){.message = message}, cco_promise_retain(reply));
    return reply;
}

cco_status cco_actor_ask(cco_mailbox *mailbox, void *message, void **reply) {
    if (!cco_coroutine_current()) return CCO_OUTSIDE_COROUTINE;
    envelope sent = {.message = message};
    void *value = NULL;
    cco_frame frame;
    cco_mailbox_retain(mailbox); /* its owner may release it during the wait */
    cco_status status = cco_mailbox_end_ask(&frame, cco_mailbox_ask(mailbox, &sent, (void *)&value, &frame));
    cco_mailbox_release(mailbox);
    if (status == CCO_OK && reply) *reply = value;
    return status;
}

void cco_actor_release(cco_mailbox *mailbox) {
    cco_actor_close(mailbox);
    cco_mailbox_release(mailbox);
}
