/* Sending and receiving. Whenever the lock is free, counting only waiters that can still be claimed:
 *   - if a receiver waits, the buffer is empty; if a sender waits, it is full (cco_channel_put can overfill it);
 *   - senders and receivers do not both wait, unless they are one select;
 *   - nobody waits to send or receive on a closed channel.
 * So a newcomer never overtakes a waiter. Only the winner of a claim moves an element, and it does so under the lock,
 * straight from or to the waiter's own slot.
 *
 * A scout is a sender that has no element, and waits only to learn that there is room. Any receive wakes it. */
#include "sync/channel.h"

enum { MOST_IDLE_ROOM = 4096 }; /* an unbounded channel that has drained gives a larger buffer back */

enum { LONG_BUFFER = 64 }; /* filling or draining it is microseconds of work */

/* The next two return the work left for after the unlock by value. An out-pointer would stop the wait from being a
 * tail call. */

CCO_NOINLINE static const cco_element *displace(cco_channel *channel, void *slot) {
    cco_ring_push(&channel->buffer, &channel->element, slot);
    cco_ring_pop(&channel->buffer, &channel->element, slot);
    return channel->element.destroy ? &channel->element : NULL;
}

CCO_NOINLINE static cco_queue note_drained(cco_channel *channel, cco_queue claimed) {
    cco_ring_clear(&channel->buffer, &channel->element); /* it is empty, so no user code runs */
    if (channel->closed) cco_waitlist_claim_all(&channel->watchers, CCO_OK, &claimed);
    return claimed;
}

/* What a scout has for a slot. */
CCO_INLINE void *scout_mark(cco_channel *channel) { return &channel->senders; }

CCO_INLINE cco_status send_locked(cco_channel *channel, void *slot, cco_aftermath *after) {
    if (CCO_UNLIKELY(channel->closed)) return CCO_CLOSED;
    cco_entry *receiver = cco_waitlist_claim(&channel->receivers, CCO_OK);
    if (receiver) {
        cco_element_move(&channel->element, receiver->slot, slot);
        cco_queue_push(&after->claimed, receiver->waiter);
    } else if (channel->buffer.count < channel->capacity) {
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
    cco_entry *sender;
    while ((sender = cco_waitlist_claim(&channel->senders, CCO_OK))) {
        cco_queue_push(&after->claimed, sender->waiter);
        if (CCO_LIKELY(sender->slot != scout_mark(channel))) break;
        if (buffer->count > channel->capacity) sender->status = CCO_WOULD_WAIT; /* still no room after this one */
    }
    if (buffer->count > 0) {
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

/* A receiver that has claimed a scout must wake it before it waits itself. */
CCO_NOINLINE static cco_status wake_and_receive(cco_thread *thread, cco_channel *channel, void *slot,
                                                cco_queue scouts) {
    cco_lock_release(&channel->lock, thread);
    cco_wake_all(&scouts);
    return cco_channel_receive(channel, slot);
}

CCO_INLINE cco_status wait_locked(cco_thread *thread, cco_channel *channel, void *slot, bool sends) {
    thread->is_ahead = channel->capacity >= LONG_BUFFER;
    return cco_wait_on(thread, &channel->lock, sends ? &channel->senders : &channel->receivers, slot,
                       thread->fiber->region, sends ? channel->send_wait : channel->receive_wait);
}

/* Unlocks. `sends` is a constant wherever this is inlined. */
CCO_INLINE cco_status transfer_locked(cco_thread *thread, cco_channel *channel, void *slot, bool sends, bool waits) {
    cco_aftermath after = {0};
    cco_status status = sends ? send_locked(channel, slot, &after) : receive_locked(channel, slot, &after);
    if (waits && status == CCO_WOULD_WAIT) {
        if (CCO_UNLIKELY(after.claimed.first)) return wake_and_receive(thread, channel, slot, after.claimed);
        return wait_locked(thread, channel, slot, sends);
    }
    cco_lock_release(&channel->lock, thread);
    cco_aftermath_run(&after, thread, slot);
    return status;
}

CCO_HOT static cco_status send_generally(cco_channel *channel, void *slot, cco_thread *thread, bool waits) {
    return transfer_locked(thread, channel, slot, true, waits);
}

CCO_HOT static cco_status receive_generally(cco_channel *channel, void *slot, cco_thread *thread, bool waits) {
    return transfer_locked(thread, channel, slot, false, waits);
}

/* The next two are those with the usual cases first. These have no loop and make no call but a last one, and so save no
 * registers, which halves their instructions. `is_biased` is a constant, and says how the lock is held. */

static const cco_element word = {.size = sizeof(void *)};

CCO_INLINE cco_status unlock_and_wake(cco_thread *thread, cco_channel *channel, bool is_biased, cco_entry *peer) {
    cco_waiter *waiter = peer ? peer->waiter : NULL;
    if (is_biased) {
        cco_lock_release_biased(thread);
    } else {
        cco_lock_release(&channel->lock, thread);
    }
    return CCO_LIKELY(!peer || cco_wake_here(thread, waiter)) ? CCO_OK : cco_wake_elsewhere(waiter);
}

CCO_INLINE cco_status send_quickly(cco_channel *channel, void *slot, cco_thread *thread, bool waits, bool is_biased) {
    if (CCO_LIKELY(channel->is_plain)) {
        cco_ring *buffer = &channel->buffer;
        cco_entry *receiver = TAILQ_FIRST(&channel->receivers);
        if (receiver) {
            if (CCO_LIKELY(cco_waitlist_claim_first(&channel->receivers, receiver, CCO_OK))) {
                cco_element_move(&word, receiver->slot, slot);
                return unlock_and_wake(thread, channel, is_biased, receiver);
            }
        } else if (buffer->count >= channel->capacity) {
            if (waits) return wait_locked(thread, channel, slot, true);
        } else if (CCO_LIKELY(buffer->count != buffer->room)) {
            cco_ring_push(buffer, &word, slot);
            return unlock_and_wake(thread, channel, is_biased, NULL);
        }
    }
    return send_generally(channel, slot, thread, waits);
}

CCO_INLINE cco_status receive_quickly(cco_channel *channel, void *slot, cco_thread *thread, bool waits,
                                      bool is_biased) {
    cco_ring *buffer = &channel->buffer;
    cco_entry *sender = TAILQ_FIRST(&channel->senders);
    if (buffer->count > 0) {
        if (CCO_LIKELY(channel->is_plain && !sender && buffer->room <= MOST_IDLE_ROOM)) {
            cco_ring_pop(buffer, &word, slot);
            return unlock_and_wake(thread, channel, is_biased, NULL);
        }
    } else if (!sender) {
        if (CCO_LIKELY(waits && !channel->closed)) return wait_locked(thread, channel, slot, false);
    } else if (CCO_LIKELY(channel->is_plain && cco_waitlist_claim_first(&channel->senders, sender, CCO_OK))) {
        cco_element_move(&word, slot, sender->slot);
        return unlock_and_wake(thread, channel, is_biased, sender);
    }
    return receive_generally(channel, slot, thread, waits);
}

CCO_HOT static cco_status send_unbiased(cco_channel *channel, void *slot, cco_thread *thread, bool waits) {
    cco_lock_unbiased(&channel->lock, thread);
    return send_quickly(channel, slot, thread, waits, false);
}

CCO_HOT static cco_status receive_unbiased(cco_channel *channel, void *slot, cco_thread *thread, bool waits) {
    cco_lock_unbiased(&channel->lock, thread);
    return receive_quickly(channel, slot, thread, waits, false);
}

CCO_INLINE cco_status send(cco_channel *channel, void *slot, cco_thread *thread, bool waits) {
    if (CCO_UNLIKELY(!cco_lock_try_biased(&channel->lock, thread))) return send_unbiased(channel, slot, thread, waits);
    return send_quickly(channel, slot, thread, waits, true);
}

CCO_INLINE cco_status receive(cco_channel *channel, void *slot, cco_thread *thread, bool waits) {
    if (CCO_UNLIKELY(!cco_lock_try_biased(&channel->lock, thread)))
        return receive_unbiased(channel, slot, thread, waits);
    return receive_quickly(channel, slot, thread, waits, true);
}

CCO_RARE static cco_status check_and_transfer(cco_channel *channel, void *slot, bool sends) {
    cco_status status = cco_checkpoint();
    if (status != CCO_OK) return status;
    cco_thread *thread = cco_this_thread();
    if (cco_is_exploring(thread)) {
        return cco_give_way_after(sends ? send(channel, slot, thread, true) : receive(channel, slot, thread, true));
    }
    return sends ? send(channel, slot, thread, true) : receive(channel, slot, thread, true);
}

CCO_HOT cco_status cco_channel_send(cco_channel *channel, void *element) {
    cco_thread *thread = cco_thread_if_attached();
    return CCO_LIKELY(cco_may_proceed(thread)) ? send(channel, element, thread, true)
                                               : check_and_transfer(channel, element, true);
}

CCO_HOT cco_status cco_channel_receive(cco_channel *channel, void *element) {
    cco_thread *thread = cco_thread_if_attached();
    return CCO_LIKELY(cco_may_proceed(thread)) ? receive(channel, element, thread, true)
                                               : check_and_transfer(channel, element, false);
}

CCO_HOT cco_status cco_channel_try_send(cco_channel *channel, void *element) {
    return send(channel, element, cco_this_thread(), false);
}

CCO_HOT cco_status cco_channel_try_receive(cco_channel *channel, void *element) {
    return receive(channel, element, cco_this_thread(), false);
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
    cco_status status = CCO_WOULD_WAIT;
    while (status == CCO_WOULD_WAIT) {
        cco_thread *thread = cco_this_thread();
        cco_lock_acquire(&channel->lock, thread);
        if (cco_channel_is_ready(channel, CCO_CASE_SEND, NULL)) {
            cco_lock_release(&channel->lock, thread);
            return CCO_OK;
        }
        thread->is_ahead = channel->capacity >= LONG_BUFFER;
        channel->is_plain = false;
        status = cco_wait_on(thread, &channel->lock, &channel->senders, scout_mark(channel), thread->fiber->region,
                             "a broadcast's slowest subscriber");
    }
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
    if (kind == CCO_CASE_RECEIVE) return count > 0 || cco_waitlist_has_other(&channel->senders, self);
    return count < channel->capacity || channel->keeps_latest || cco_waitlist_has_other(&channel->receivers, self);
}

CCO_HOT cco_status cco_channel_attempt(const cco_case *what, cco_aftermath *after) {
    if (what->kind == CCO_CASE_SEND) return send_locked(what->source, what->slot, after);
    return receive_locked(what->source, what->slot, after);
}
