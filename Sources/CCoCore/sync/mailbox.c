/* An actor's mailbox, for Swift and for C: a channel of envelopes, and the way back for their answers.
 *
 * An asker waits on a list in its own frame, and the answer is moved straight into its slot. It may be cancelled and
 * leave while its message lives on, so the envelope holds a ticket that points to that frame, and the asker clears the
 * pointer as it leaves. The channel's lock guards all this too, so only the first answer finds an address. */
#include "sync/channel.h"
#include "task/dependency.h"

enum { MOST_SPARE_TICKETS = 64 }; /* more askers than this at once cost an allocation each; a guess */

typedef enum {
    UNSENT,    /* it still owns its envelope */
    PENDING,   /* in the mailbox, or in the actor's hand */
    SET_ASIDE, /* the actor has gone on to a later message, and anyone may answer this one */
    ANSWERED
} stage;

typedef struct asking asking;

typedef union ticket {
    asking *ask; /* NULL once the asker has left */
    union ticket *next_spare;
} ticket;

struct asking {
    cco_dependency dependency;
    cco_mailbox *mailbox;
    void *envelope;
    void *answer; /* has room for an answer, and for an error */
    ticket *ticket;
    /* The channel's lock guards the rest. */
    cco_waitlist asker;
    stage stage;
    bool is_about_to_send; /* it has found the actor busy, and is looking for a cycle first */
    cco_status outcome;    /* once it is answered */
};

struct cco_mailbox {
    cco_channel *channel;
    ticket *spare_tickets; /* the channel's lock */
    size_t spare_count;    /* likewise */
    cco_element answer;
    cco_rejection reject;
    cco_coroutine *actor; /* retained */
    _Atomic uint32_t references;
};

CCO_INLINE uintptr_t *address_in(void *envelope) { return envelope; }

CCO_INLINE bool is_ticket(uintptr_t address) { return address > CCO_ADDRESS_DELIVERED && !(address & 1); }

static void destroy(cco_mailbox *mailbox, void *envelope) {
    const cco_element *element = &mailbox->channel->element;
    if (element->destroy) element->destroy(element->type, envelope);
}

/* ---- With the lock held ---- */

CCO_INLINE void issue_ticket(cco_mailbox *mailbox, asking *ask) {
    ticket *issued = mailbox->spare_tickets;
    if (CCO_LIKELY(issued)) {
        mailbox->spare_tickets = issued->next_spare;
        mailbox->spare_count--;
    } else {
        issued = cco_checked(malloc(sizeof *issued));
    }
    issued->ask = ask;
    ask->ticket = issued;
    *address_in(ask->envelope) = (uintptr_t)issued;
}

CCO_INLINE void return_ticket(cco_mailbox *mailbox, ticket *used) {
    if (CCO_UNLIKELY(mailbox->spare_count == MOST_SPARE_TICKETS)) {
        free(used);
        return;
    }
    used->next_spare = mailbox->spare_tickets;
    mailbox->spare_tickets = used;
    mailbox->spare_count++;
}

/* ---- Asking ---- */

static cco_coroutine *find_actor(cco_dependency *dependency) {
    asking *ask = CCO_CONTAINER(dependency, asking, dependency);
    cco_mailbox *mailbox = ask->mailbox;
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&mailbox->channel->lock, thread);
    bool needs_actor = ask->stage <= PENDING && !mailbox->channel->closed;
    cco_lock_release(&mailbox->channel->lock, thread);
    if (!needs_actor) return NULL;
    cco_coroutine_retain(mailbox->actor);
    return mailbox->actor;
}

static bool is_undelivered(cco_dependency *dependency) {
    asking *ask = CCO_CONTAINER(dependency, asking, dependency);
    cco_channel *channel = ask->mailbox->channel;
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&channel->lock, thread);
    bool is_found = ask->is_about_to_send;
    if (ask->stage <= PENDING) {
        for (size_t i = 0; i < channel->buffer.count; i++) {
            is_found |= *address_in(cco_ring_at(&channel->buffer, &channel->element, i)) == (uintptr_t)ask->ticket;
        }
        cco_entry *sender;
        TAILQ_FOREACH (sender, &channel->senders, link) is_found |= sender->slot == ask->envelope;
    }
    cco_lock_release(&channel->lock, thread);
    return is_found;
}

/* The message was sent with the lock let go, so its answer may have come already. */
static cco_status wait_unless_answered(asking *ask) {
    cco_thread *thread = cco_this_thread();
    cco_channel *channel = ask->mailbox->channel;
    cco_lock_acquire(&channel->lock, thread);
    if (ask->stage == UNSENT) ask->stage = PENDING;
    if (ask->stage != ANSWERED) {
        return cco_wait_on(thread, &channel->lock, &ask->asker, NULL, thread->fiber->region, "an actor's reply");
    }
    cco_lock_release(&channel->lock, thread);
    return ask->outcome;
}

/* Another may close a cycle between this one's search and its send, and must find the message undelivered then too. */
CCO_NOINLINE static cco_status ask_busy_actor(cco_thread *thread, asking *ask) {
    cco_channel *channel = ask->mailbox->channel;
    ask->is_about_to_send = true;
    cco_lock_release(&channel->lock, thread);
    cco_status status = cco_dependency_check(&ask->dependency);
    if (status != CCO_OK) return status;
    cco_lock_acquire(&channel->lock, thread);
    ask->is_about_to_send = false;
    status = cco_channel_send_and_unlock(channel, ask->envelope, thread);
    return status == CCO_OK ? wait_unless_answered(ask) : status;
}

CCO_INLINE cco_status hand_over(cco_thread *thread, cco_mailbox *mailbox, asking *ask) {
    static const cco_dependency_kind kind = {.verb = "asks", .blocker = find_actor, .is_undelivered = is_undelivered};
    cco_channel *channel = mailbox->channel;
    ask->stage = UNSENT;
    ask->is_about_to_send = false;
    TAILQ_INIT(&ask->asker);
    cco_dependency_begin(thread, &ask->dependency, &kind);
    cco_lock_acquire(&channel->lock, thread);
    issue_ticket(mailbox, ask);
    cco_entry *receiver = cco_waitlist_claim(&channel->receivers, CCO_OK);
    if (CCO_UNLIKELY(!receiver)) return ask_busy_actor(thread, ask);

    /* An actor that was waiting for a message is in no cycle, so there is nothing to check. */
    cco_element_move(&channel->element, receiver->slot, ask->envelope);
    ask->stage = PENDING;
    cco_waiter *actor = receiver->waiter;
    cco_lock_release(&channel->lock, thread);
    cco_wake(thread, actor);
    return wait_unless_answered(ask);
}

CCO_NOINLINE static cco_status check_and_hand_over(asking *ask) {
    ask->stage = UNSENT;
    ask->dependency.kind = NULL; /* it has not begun */
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    if (cco_coroutine_current()) return hand_over(cco_this_thread(), ask->mailbox, ask);
    return cco_channel_is_closed(ask->mailbox->channel) ? CCO_CLOSED : CCO_OUTSIDE_COROUTINE;
}

CCO_HOT cco_status cco_mailbox_ask(cco_mailbox *mailbox, void *envelope, void *answer, cco_frame *frame) {
    asking *ask = CCO_FRAME_AS(asking, frame);
    ask->mailbox = mailbox;
    ask->envelope = envelope;
    ask->answer = answer;
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!cco_may_proceed(thread) || !thread->fiber->coroutine)) return check_and_hand_over(ask);
    return hand_over(thread, mailbox, ask);
}

/* An answer that came between the cancellation and this still counts. */
CCO_NOINLINE static cco_status give_up(asking *ask, cco_status why) {
    cco_mailbox *mailbox = ask->mailbox;
    if (ask->dependency.kind) {
        cco_thread *thread = cco_this_thread();
        cco_dependency_end(thread, &ask->dependency);
        cco_lock_acquire(&mailbox->channel->lock, thread);
        if (ask->stage == ANSWERED) {
            why = ask->outcome;
        } else if (ask->stage == UNSENT) {
            return_ticket(mailbox, ask->ticket);
        } else {
            ask->ticket->ask = NULL;
        }
        cco_lock_release(&mailbox->channel->lock, thread);
    }
    if (ask->stage == UNSENT) destroy(mailbox, ask->envelope);
    return why;
}

CCO_HOT cco_status cco_mailbox_end_ask(cco_frame *frame, cco_status status) {
    asking *ask = CCO_FRAME_AS(asking, frame);
    if (CCO_UNLIKELY(status != CCO_OK)) return give_up(ask, status);
    cco_dependency_end(cco_this_thread(), &ask->dependency);
    return CCO_OK;
}

void cco_mailbox_send(cco_mailbox *mailbox, void *envelope, void *promise) {
    *address_in(envelope) = (uintptr_t)promise + 1;
    cco_status status = cco_channel_try_send(mailbox->channel, envelope);
    if (status == CCO_OK) return;
    destroy(mailbox, envelope);
    mailbox->reject(promise, status);
}

/* ---- Answering ---- */

CCO_INLINE uintptr_t settle(cco_reply *reply, cco_status outcome, void *answer) {
    cco_mailbox *mailbox = reply->mailbox;
    cco_lock *lock = &mailbox->channel->lock;
    cco_thread *thread = cco_this_thread();
    cco_entry *asker = NULL;
    cco_lock_acquire(lock, thread);
    uintptr_t address = cco_reply_address(reply);
    cco_reply_hold(reply, CCO_ADDRESS_SPENT);
    if (is_ticket(address)) {
        asking *ask = ((ticket *)address)->ask;
        return_ticket(mailbox, (ticket *)address);
        address = ask ? CCO_ADDRESS_DELIVERED : CCO_ADDRESS_NOBODY;
        if (CCO_LIKELY(ask)) {
            if (answer && outcome == CCO_OK) {
                cco_element_move(&mailbox->answer, ask->answer, answer);
            } else if (answer) {
                memcpy(ask->answer, answer, sizeof(void *));
            }
            ask->stage = ANSWERED;
            ask->outcome = outcome;
            asker = cco_waitlist_claim(&ask->asker, outcome);
        }
    }
    cco_lock_release(lock, thread);
    if (asker) cco_wake(thread, asker->waiter);
    return address;
}

CCO_HOT uintptr_t cco_reply_answer(cco_reply *reply, void *answer) { return settle(reply, CCO_OK, answer); }

uintptr_t cco_reply_fail(cco_reply *reply, void *error) { return settle(reply, CCO_FAILED, error); }

void cco_reply_refuse(cco_reply *reply, cco_status why) {
    uintptr_t address = settle(reply, why, NULL);
    if (address & 1) reply->mailbox->reject((void *)(address - 1), why);
}

void cco_reply_set_aside(cco_reply *reply) {
    cco_lock *lock = &reply->mailbox->channel->lock;
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(lock, thread);
    uintptr_t address = cco_reply_address(reply);
    asking *ask = is_ticket(address) ? ((ticket *)address)->ask : NULL;
    if (ask) ask->stage = SET_ASIDE;
    cco_lock_release(lock, thread);
}

cco_reply *cco_reply_create(cco_mailbox *mailbox) {
    cco_reply *reply = cco_object_create(sizeof *reply);
    reply->mailbox = cco_mailbox_retain(mailbox);
    return reply;
}

void cco_reply_free(cco_reply *reply) {
    if (cco_reply_is_owed(reply)) cco_reply_refuse(reply, CCO_ABANDONED);
    cco_mailbox_release(reply->mailbox);
    cco_object_free(reply);
}

/* ---- The mailbox's life ---- */

cco_mailbox *cco_mailbox_create(const cco_element *envelope, const cco_element *answer, size_t capacity,
                                cco_rejection reject) {
    cco_mailbox *mailbox = cco_object_create(sizeof *mailbox);
    mailbox->channel = cco_channel_create_typed(envelope, capacity, false);
    cco_channel_name_waits(mailbox->channel, "room in an actor's mailbox", "a message in its mailbox");
    mailbox->answer = *answer;
    mailbox->reject = reject;
    atomic_init(&mailbox->references, 1);
    return mailbox;
}

cco_channel *cco_mailbox_channel(cco_mailbox *mailbox) { return mailbox->channel; }

void cco_mailbox_set_actor(cco_mailbox *mailbox, cco_coroutine *actor) {
    cco_coroutine_retain(actor);
    mailbox->actor = actor;
}

cco_coroutine *cco_actor_coroutine(cco_mailbox *mailbox) { return mailbox->actor; }

void cco_actor_close(cco_mailbox *mailbox) { cco_channel_close(mailbox->channel); }

void cco_mailbox_shut_down(cco_mailbox *mailbox) {
    cco_channel *channel = mailbox->channel;
    cco_channel_close(channel);
    void *envelope = cco_checked(malloc(channel->element.size)); /* no Swift type is more aligned than malloc's */
    while (cco_channel_try_receive(channel, envelope) == CCO_OK) {
        cco_reply_refuse(&(cco_reply){mailbox, *address_in(envelope)}, CCO_CLOSED);
        destroy(mailbox, envelope);
    }
    free(envelope);
}

cco_mailbox *cco_mailbox_retain(cco_mailbox *mailbox) {
    atomic_fetch_add_explicit(&mailbox->references, 1, memory_order_relaxed);
    return mailbox;
}

void cco_mailbox_release(cco_mailbox *mailbox) {
    if (!cco_drop_reference(&mailbox->references)) return;
    for (ticket *spare; (spare = mailbox->spare_tickets); free(spare)) mailbox->spare_tickets = spare->next_spare;
    cco_release(mailbox->actor);
    cco_channel_release(mailbox->channel);
    cco_object_free(mailbox);
}
