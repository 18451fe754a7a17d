/* Making a channel, asking about it, closing it and ending it. channel.c has the rules that closing must keep. */
#include "fiber/swift_state.h"
#include "sync/channel.h"

static bool shut(cco_channel *channel, bool drops_buffer, void *failure) {
    cco_thread *thread = cco_this_thread();
    cco_queue claimed = {0};
    cco_ring dropped = {0};
    cco_lock_acquire(&channel->lock, thread);
    bool was_open = !channel->closed;
    channel->closed = true;
    if (was_open) channel->failure = failure;
    cco_waitlist_claim_all(&channel->receivers, CCO_CLOSED, &claimed);
    cco_waitlist_claim_all(&channel->senders, CCO_CLOSED, &claimed);
    if (drops_buffer) {
        channel->was_cancelled = true;
        dropped = channel->buffer;
        channel->buffer = (cco_ring){0};
    }
    if (channel->buffer.count == 0) cco_waitlist_claim_all(&channel->watchers, CCO_OK, &claimed);
    cco_lock_release(&channel->lock, thread);
    if (dropped.storage) cco_ring_clear(&dropped, &channel->element);
    cco_wake_all(&claimed);
    return was_open;
}

cco_channel *cco_channel_create_typed(const cco_element *element, size_t capacity, bool keeps_latest) {
    cco_channel *channel = cco_object_create(sizeof *channel);
    channel->element = *element;
    channel->capacity = capacity;
    channel->keeps_latest = keeps_latest;
    atomic_init(&channel->references, 1);
    TAILQ_INIT(&channel->receivers);
    TAILQ_INIT(&channel->senders);
    TAILQ_INIT(&channel->watchers);
    cco_channel_name_waits(channel, "a channel send", "a channel receive");
    return channel;
}

void cco_channel_name_waits(cco_channel *channel, const char *send, const char *receive) {
    channel->send_wait = send;
    channel->receive_wait = receive;
}

cco_channel *cco_channel_create(size_t element_size, size_t capacity) {
    return cco_channel_create_typed(&(cco_element){.size = element_size, .alignment = 1}, capacity, false);
}

cco_channel *cco_channel_retain(cco_channel *channel) {
    atomic_fetch_add_explicit(&channel->references, 1, memory_order_relaxed);
    return channel;
}

void cco_channel_release(cco_channel *channel) {
    if (!cco_drop_reference(&channel->references)) return;
    cco_ring_clear(&channel->buffer, &channel->element);
    if (!TAILQ_EMPTY(&channel->watchers) || !TAILQ_EMPTY(&channel->receivers) || !TAILQ_EMPTY(&channel->senders)) {
        shut(channel, true, NULL); /* only observers can be left */
    }
    if (channel->failure) cco_swift_release(channel->failure);
    cco_object_free(channel);
}

bool cco_channel_close(cco_channel *channel) { return shut(channel, false, NULL); }

bool cco_channel_fail(cco_channel *channel, void *error) { return shut(channel, false, error); }

void *cco_channel_failure(cco_channel *channel) { return channel->failure; }

void cco_channel_abandon(cco_channel *channel) {
    if (CCO_LOAD(channel->references, relaxed) > 1) cco_channel_cancel(channel);
    cco_channel_release(channel);
}

void cco_channel_cancel(cco_channel *channel) { shut(channel, true, NULL); }

bool cco_channel_is_closed(cco_channel *channel) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&channel->lock, thread);
    bool closed = channel->closed;
    cco_lock_release(&channel->lock, thread);
    return closed;
}

size_t cco_channel_count(cco_channel *channel, bool with_waiting_senders) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&channel->lock, thread);
    size_t count = channel->buffer.count;
    if (with_waiting_senders) {
        cco_entry *sender;
        TAILQ_FOREACH (sender, &channel->senders, link) count++;
    }
    cco_lock_release(&channel->lock, thread);
    return count;
}
