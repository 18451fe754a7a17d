#include "presumptions.h"
#include "descriptors.h"

/* Longer, and a wrong presumption is felt; shorter, and an ordinary wait for a busy server has to wake and ask. */
#define GRACE (20 * CCO_MILLISECOND)

static _Atomic uint64_t era = 1;                       /* how often a mode has been set */
static _Atomic uint64_t blocking_in[CCN_MOST_NUMBERS]; /* the era in which each was found blocking, or 0 */
static _Atomic bool has_low_water_mark;

/* The era is read before the kernel is asked, and moves after the kernel is told, so a change is never missed. */
static bool ask(ccn_call *call, int number, int64_t waited) {
    uint64_t present = era;
    bool is_blocking = ccn_is_blocking(number);
    int64_t limit = is_blocking ? ccn_socket_limit(number, POLLIN) : 0;
    if (number < CCN_MOST_NUMBERS) blocking_in[number] = limit >= GRACE ? present : 0;
    ccn_set_limit(call, limit == CCN_FOREVER ? limit : limit - waited);
    return is_blocking;
}

/* In a simulation the grace would be a timer, and would move the clock. */
bool ccn_presume(ccn_call *call, int number) {
    call->is_presuming = number < CCN_MOST_NUMBERS && blocking_in[number] == era && cco_simulated_time() < 0;
    if (call->is_presuming) ccn_set_limit(call, GRACE);
    return call->is_presuming;
}

bool ccn_prepare_to_receive(ccn_call *call, int number) { return ccn_presume(call, number) || ask(call, number, 0); }

bool ccn_stop_presuming(ccn_call *call, int number) {
    call->is_presuming = false;
    return ask(call, number, ccn_now() - (call->due - GRACE));
}

int ccn_low_water_mark(int number) { return has_low_water_mark ? ccn_socket_option(number, SO_RCVLOWAT) : 1; }

CCO_UNINSTRUMENTED void ccn_forget_socket(int number) {
    if (number >= 0 && number < CCN_MOST_NUMBERS && blocking_in[number]) blocking_in[number] = 0;
}

CCO_UNINSTRUMENTED void ccn_forget_all_sockets(void) { era++; }

CCO_UNINSTRUMENTED void ccn_note_low_water_mark(void) { has_low_water_mark = true; }
