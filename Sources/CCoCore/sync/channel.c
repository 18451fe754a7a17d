/* Sending and receiving. Whenever the lock is free, counting only waiters that can still be claimed:
 *   - if a receiver waits, the buffer is empty; if a sender waits, it is full (cco_channel_put and
 *     cco_channel_give_back can overfill it);
 *   - senders and receivers do not both wait, unless they are one select;
 *   - nobody waits to send or receive on a closed channel.
 * So a newcomer never overtakes a waiter. Only the winner of a claim moves an element, and it does so under the lock,
 * straight from or to the waiter's own slot.
 *
 * A scout waits among the senders or the receivers but moves no element, and has the channel's address for a slot. It
 * only wants to learn that the other side has come, which wakes it and goes on to the next waiter. */
#include "sync/channel.h"

enum { MOST_IDLE_ROOM = 4096 }; /* an unbounded channel that has drained gives a larger buffer back */

/* The next two return the work left for after the unlock by value. An out-pointer would stop the wait from being a
 * tail call. */

CCO_ASIDE static const cco_element *displace(cco_channel *channel, void *slot) {
    cco_ring_push(&channel->buffer, &channel->element, slot);
    cco_ring_pop(&channel->buffer, &channel->element, slot);
    return channel->element.destroy ? &channel->element : NULL;
}

CCO_ASIDE static cco_queue note_drained(cco_channel *channel, cco_queue claimed) {
    cco_ring_clear(&channel->buffer, &channel->element); /* it is empty, so no user code runs */
    if (channel->closed) cco_waitlist_claim_all(&channel->watchers, CCO_OK, &claimed);
    return claimed;
}

/* Claims the longest waiter that has a real slot, and the scouts before it. */
CCO_INLINE cco_entry *claim_peer(cco_channel *channel, cco_waitlist *peers, cco_aftermath *after) {
    if (CCO_LIKELY(TAILQ_EMPTY(peers))) return NULL;
    cco_entry *peer;
    while ((peer = cco_waitlist_claim(peers, CCO_OK))) {
        cco_queue_push(&after->claimed, peer->waiter);
        if (CCO_LIKELY(peer->slot != channel)) break;
    }
    return peer;
}

CCO_INLINE cco_status send_locked(cco_channel *channel, void *slot, cco_aftermath *after) {
    if (CCO_UNLIKELY(channel->closed)) return CCO_CLOSED;
    cco_entry *receiver = claim_peer(channel, &channel->receivers, after);
    if (receiver) {
        cco_element_move(&channel->element, receiver->slot, slot);
    } else if (CCO_LIKELY(channel->buffer.count < channel->capacity)) {
        cco_ring_push(&channel->buffer, &channel->element, slot);
    } else if (channel->keeps_latest) {
        after->displaced = displace(channel, slot);
    } else {
        return CCO_WOULD_WAIT;
    }
    return CCO_OK;
}

CCO_INLINE cco_status receive_locked(cco_channel *channel, void *slot, cco_aftermath *after) {
    cco_ring *buffer = &channel->buffer;
    bool stays_full = CCO_UNLIKELY(buffer->count > channel->capacity);
    cco_entry *sender = stays_full ? NULL : claim_peer(channel, &channel->senders, after);
    if (CCO_LIKELY(buffer->count > 0)) {
        cco_ring_pop(buffer, &channel->element, slot);
        if (sender) {
            cco_ring_push(buffer, &channel->element, sender->slot);
        } else if (buffer->count == 0 && CCO_UNLIKELY(channel->closed || (buffer->room > MOST_IDLE_ROOM &&
                                                                          channel->capacity == CCO_UNBOUNDED))) {
            after->claimed = note_drained(channel, after->claimed);
        }
    } else if (sender) {
        cco_element_move(&channel->element, slot, sender->slot);
    } else {
        return channel->closed ? CCO_CLOSED : CCO_WOULD_WAIT;
    }
    return CCO_OK;
}

/* Whoever has claimed a scout must wake it before it waits itself. */
CCO_NOINLINE static cco_status wake_and_retry(cco_channel *channel, void *slot, bool sends, cco_queue scouts) {
    cco_lock_release(&channel->lock, cco_this_thread());
    cco_wake_all(&scouts);
    return sends ? cco_channel_send(channel, slot) : cco_channel_receive(channel, slot);
}

CCO_HOT static cco_status unlock_and_follow_up(cco_thread *thread, cco_channel *channel, void *slot,
                                               cco_waiter *claimed, const cco_element *displaced, cco_status status) {
    cco_lock_release(&channel->lock, thread);
    cco_aftermath_run(&(cco_aftermath){{.first = claimed}, displaced}, thread, slot);
    return status;
}

/* `sends` and `waits` are constants wherever this is inlined. */
CCO_INLINE cco_status transfer_and_unlock(cco_thread *thread, cco_channel *channel, void *slot, bool sends,
                                          bool waits) {
    cco_aftermath after = {0};
    cco_status status = sends ? send_locked(channel, slot, &after) : receive_locked(channel, slot, &after);
    if (waits && CCO_UNLIKELY(status == CCO_WOULD_WAIT)) {
        if (CCO_UNLIKELY(after.claimed.first)) return wake_and_retry(channel, slot, sends, after.claimed);
        return cco_wait_on(thread, &channel->lock, sends ? &channel->senders : &channel->receivers, slot,
                           thread->fiber->region, sends ? channel->send_wait : channel->receive_wait);
    }
    if (CCO_UNLIKELY(after.claimed.first || after.displaced)) {
        return unlock_and_follow_up(thread, channel, slot, after.claimed.first, after.displaced, status);
    }
    cco_lock_release(&channel->lock, thread);
    return status;
}

CCO_INLINE cco_status transfer(cco_thread *thread, cco_channel *channel, void *slot, bool sends, bool waits) {
    cco_lock_acquire(&channel->lock, thread);
    return transfer_and_unlock(thread, channel, slot, sends, waits);
}

cco_status cco_channel_send_and_unlock(cco_channel *channel, void *element, cco_thread *thread) {
    return transfer_and_unlock(thread, channel, element, true, true);
}

CCO_RARE static cco_status check_and_transfer(cco_channel *channel, void *slot, bool sends) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    status = transfer(cco_this_thread(), channel, slot, sends, true);
    return cco_is_exploring(cco_this_thread()) ? cco_give_way_after(status) : status;
}

CCO_HOT cco_status cco_channel_send(cco_channel *channel, void *element) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!cco_may_proceed(thread))) return check_and_transfer(channel, element, true);
    return transfer(thread, channel, element, true, true);
}

CCO_HOT cco_status cco_channel_receive(cco_channel *channel, void *element) {
    cco_thread *thread = cco_thread_if_attached();
    if (CCO_UNLIKELY(!cco_may_proceed(thread))) return check_and_transfer(channel, element, false);
    return transfer(thread, channel, element, false, true);
}

CCO_HOT cco_status cco_channel_try_send(cco_channel *channel, void *element) {
    return transfer(cco_this_thread(), channel, element, true, false);
}

CCO_HOT cco_status cco_channel_try_receive(cco_channel *channel, void *element) {
    return transfer(cco_this_thread(), channel, element, false, false);
}

/* Receivers wait only on an empty buffer, so the oldest of these elements are theirs. */
void cco_channel_give_back(cco_channel *channel, void *elements, size_t count) {
    const cco_element *element = &channel->element;
    cco_ring returned = {0};
    for (size_t i = 0; i < count; i++) cco_ring_push(&returned, element, (char *)elements + i * element->size);
    cco_thread *thread = cco_this_thread();
    cco_aftermath after = {0};
    cco_lock_acquire(&channel->lock, thread);
    for (cco_entry *receiver; returned.count > 0 && (receiver = claim_peer(channel, &channel->receivers, &after));) {
        cco_ring_pop(&returned, element, receiver->slot);
    }
    if (!channel->was_cancelled && !(channel->keeps_latest && channel->buffer.count > 0)) {
        cco_ring newer = channel->buffer;
        channel->buffer = returned;
        for (; newer.count > 0; newer.head++, newer.count--) {
            cco_ring_push(&channel->buffer, element, cco_ring_at(&newer, element, 0));
        }
        returned = newer;
    }
    cco_lock_release(&channel->lock, thread);
    cco_ring_clear(&returned, element);
    cco_wake_all(&after.claimed);
}

size_t cco_channel_room(cco_channel *channel) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&channel->lock, thread);
    size_t count = channel->buffer.count;
    size_t room =
        count < channel->capacity ? channel->capacity - count : cco_channel_is_ready(channel, CCO_CASE_SEND, NULL);
    cco_lock_release(&channel->lock, thread);
    return room < PTRDIFF_MAX ? room : PTRDIFF_MAX; /* Swift takes it as signed */
}

cco_status cco_channel_wait_for_room(cco_channel *channel) {
    cco_thread *thread = cco_this_thread();
    cco_lock_acquire(&channel->lock, thread);
    if (cco_channel_is_ready(channel, CCO_CASE_SEND, NULL)) {
        cco_lock_release(&channel->lock, thread);
        return CCO_OK;
    }
    cco_status status = cco_wait_on(thread, &channel->lock, &channel->senders, channel, thread->fiber->region,
                                    "a broadcast's slowest subscriber");
    return status == CCO_CLOSED ? CCO_OK : status;
}

CCO_HOT cco_put cco_channel_put(cco_channel *channel, void *element, cco_wakes *wakes) {
    cco_thread *thread = cco_this_thread();
    cco_aftermath after = {.claimed = {wakes->first, wakes->last}};
    cco_lock_acquire(&channel->lock, thread);
    cco_status status = send_locked(channel, element, &after);
    if (status == CCO_WOULD_WAIT) cco_ring_push(&channel->buffer, &channel->element, element);
    cco_lock_release(&channel->lock, thread);
    *wakes = (cco_wakes){after.claimed.first, after.claimed.last};
    if (status == CCO_CLOSED) return CCO_PUT_REFUSED;
    return after.displaced ? CCO_PUT_SWAPPED : CCO_PUT_MOVED;
}

void cco_wakes_run(cco_wakes wakes) {
    cco_aftermath_run(&(cco_aftermath){.claimed = {wakes.first, wakes.last}}, cco_this_thread(), NULL);
}

cco_sign_up_place cco_channel_place(cco_channel *channel, cco_case_kind kind) {
    if (kind == CCO_CASE_DRAINED) return (cco_sign_up_place){&channel->lock, &channel->watchers};
    return (cco_sign_up_place){&channel->lock, kind == CCO_CASE_SEND ? &channel->senders : &channel->receivers};
}

bool cco_channel_is_ready(cco_channel *channel, cco_case_kind kind, cco_waiter *self) {
    size_t count = channel->buffer.count;
    if (kind == CCO_CASE_DRAINED) return channel->closed && count == 0;
    if (channel->closed) return true;
    if (kind != CCO_CASE_SEND) return count > 0 || cco_waitlist_has_other(&channel->senders, self);
    return count < channel->capacity || channel->keeps_latest || cco_waitlist_has_other(&channel->receivers, self);
}

CCO_HOT cco_status cco_channel_attempt(const cco_case *what, cco_aftermath *after) {
    if (what->kind == CCO_CASE_SEND) return send_locked(what->source, what->slot, after);
    return receive_locked(what->source, what->slot, after);
}
