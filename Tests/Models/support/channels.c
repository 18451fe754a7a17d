#include "stand_ins.h"
#include "sync/channel.h"

/* An assignment, since the checker does not see inside memcpy. */
static void move_long(void *type, void *to, void *from) {
    (void)type;
    *(long *)to = *(long *)from;
}

static cco_channel *create(cco_element element) {
    cco_channel *channel = cco_channel_create_typed(&element, 0, false);
    cco_lock *lock = cco_channel_place(channel, CCO_CASE_RECEIVE).lock;
    check_declare_lock(&lock->spin);
    return channel;
}

cco_channel *model_channel(void) {
    return create((cco_element){.size = sizeof(long), .alignment = _Alignof(long), .move = move_long});
}

cco_channel *model_biased_channel(cco_thread *owner) {
    cco_channel *channel = create((cco_element){.size = sizeof(long), .alignment = _Alignof(long)});
    atomic_init(&cco_channel_place(channel, CCO_CASE_RECEIVE).lock->bias, owner);
    return channel;
}
