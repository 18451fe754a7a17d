#include "stand_ins.h"
#include "sync/channel.h"

/* An assignment, since the checker does not see inside memcpy. */
static void move_long(void *type, void *to, void *from) {
    (void)type;
    *(long *)to = *(long *)from;
}

cco_channel *model_channel(void) {
    cco_element element = {.size = sizeof(long), .alignment = _Alignof(long), .move = move_long};
    cco_channel *channel = cco_channel_create_typed(&element, 0, false);
    cco_lock *lock = cco_channel_place(channel, CCO_CASE_RECEIVE).lock;
    check_declare_lock(&lock->spin);
    return channel;
}
