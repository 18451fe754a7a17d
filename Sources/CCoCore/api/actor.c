/* An actor for C: a coroutine that reads a channel of messages, each with a promise for its reply. */
#include "api/launch.h"
#include "base/thread.h"

typedef struct {
    void *message;
    cco_promise *reply; /* retained */
} envelope;

struct cco_mailbox {
    cco_channel *envelopes;
    cco_coroutine *coroutine; /* its owner's */
    cco_handler handler;
    void *state;
    _Atomic uint32_t references; /* its owner's and its coroutine's */
};

static void answer(cco_promise *promise, cco_status status, void *reply) {
    if (status == CCO_OK) {
        cco_promise_fulfill(promise, reply);
    } else {
        cco_promise_reject(promise, status);
    }
    cco_promise_release(promise);
}

static void drop(cco_mailbox *mailbox) {
    if (!cco_drop_reference(&mailbox->references)) return;
    cco_channel_release(mailbox->envelopes);
    cco_object_free(mailbox);
}

static cco_status serve(void *context) {
    cco_mailbox *mailbox = context;
    envelope next;
    cco_status status;
    while ((status = cco_channel_receive(mailbox->envelopes, &next)) == CCO_OK) {
        void *reply = NULL;
        cco_status outcome = mailbox->handler(mailbox->state, next.message, &reply);
        answer(next.reply, outcome, reply);
    }
    return status == CCO_CLOSED ? CCO_OK : status;
}

static void shut_down(void *context) {
    cco_mailbox *mailbox = context;
    cco_channel_close(mailbox->envelopes);
    for (envelope left; cco_channel_try_receive(mailbox->envelopes, &left) == CCO_OK;) {
        answer(left.reply, CCO_CLOSED, NULL);
    }
    drop(mailbox);
}

cco_mailbox *cco_actor(const char *name, cco_handler handler, void *state) {
    cco_mailbox *mailbox = cco_object_create(sizeof *mailbox);
    mailbox->envelopes = cco_channel_create(sizeof(envelope), CCO_UNBOUNDED);
    cco_channel_name_waits(mailbox->envelopes, "room in a mailbox", "a message in its mailbox");
    mailbox->handler = handler;
    mailbox->state = state;
    atomic_init(&mailbox->references, 2);
    mailbox->coroutine = cco_launch_with(name, serve, mailbox, mailbox->envelopes, shut_down);
    return mailbox;
}

cco_promise *cco_actor_send(cco_mailbox *mailbox, void *message) {
    cco_promise *reply = cco_promise_create();
    envelope sent = {message, cco_promise_retain(reply)};
    if (cco_channel_try_send(mailbox->envelopes, &sent) != CCO_OK) answer(reply, CCO_CLOSED, NULL);
    return reply;
}

cco_status cco_actor_ask(cco_mailbox *mailbox, void *message, void **reply) {
    cco_status status = cco_coroutine_current() ? cco_checkpoint() : CCO_OUTSIDE_COROUTINE;
    if (status != CCO_OK) return status;
    cco_promise *promise = cco_actor_send(mailbox, message);
    status = cco_await(promise, reply);
    cco_promise_release(promise);
    return status;
}

cco_coroutine *cco_actor_coroutine(cco_mailbox *mailbox) { return mailbox->coroutine; }

void cco_actor_close(cco_mailbox *mailbox) { cco_channel_close(mailbox->envelopes); }

void cco_actor_release(cco_mailbox *mailbox) {
    cco_actor_close(mailbox);
    cco_release(mailbox->coroutine);
    drop(mailbox);
}
