/* One blocking call, made inside cco_nonblocking. Each kind of call has the same shape: try it in a way that cannot
 * block, and wait for its descriptors until a try succeeds or its time is up. */
#pragma once

#include "cco_host.h"
#include "cco_libc.h"
#include "openssl_errors.h"

#include <errno.h>

#pragma GCC visibility push(hidden)

/* The C library's functions, or CoTesting's stand-ins. */
#define CCN_REAL (cco_libc_below[CCO_LIBC_NONBLOCKING])
#define CCN_FOREVER INT64_MAX
/* The size of a table by descriptor: the kernel's usual ceiling. Only the pages that are used take memory. */
enum { CCN_MOST_NUMBERS = 1 << 20 };

typedef struct {
    cco_foreign_scope engine; /* first, since the engine hands back its address */
    unsigned failed_calls;
    int just_sent_on; /* the socket, if its latest transfer sent something; otherwise -1 */
} ccn_scope;

typedef struct {
    ccn_scope *scope;
    int earlier_errno;
    uint64_t closes_before; /* see ccn_was_closed */
    int64_t due;            /* by ccn_now */
    bool is_presuming;      /* see presumptions.h */
    unsigned idle_wakes;    /* waits in a row after which the call still could not go on */
} ccn_call;

ccn_call ccn_begin(ccn_scope *scope);
/* Sets errno as a real call leaves it: to `failure`, or with 0 to what it was, whatever has run meanwhile. */
void ccn_end(ccn_call *call, int failure);

/* The monotonic clock, or in a simulation the virtual one. */
int64_t ccn_now(void);
/* CCN_FOREVER for NULL, and -1 for a length that the kernel would refuse. */
int64_t ccn_nanoseconds(const struct timespec *length);
struct timespec ccn_timespec(int64_t nanoseconds);
void ccn_set_limit(ccn_call *call, int64_t nanoseconds);
int64_t ccn_time_left(const ccn_call *call);

/* The rest return 0 if the call should go on, and otherwise ECANCELED, ETIMEDOUT at the call's limit, or EBADF. */

/* What a call that may block does first. */
int ccn_checkpoint(ccn_call *call);
int ccn_wait(ccn_call *call, const struct pollfd *wanted, size_t count);
int ccn_wait_for(ccn_call *call, int number, short events);
/* Takes the status of one of the engine's own waits. */
int ccn_outcome(ccn_call *call, cco_status status);

/* Whether some scope has closed that descriptor since the call began. Its number may be another's by now. */
bool ccn_was_closed(const ccn_call *call, int number);
uint64_t ccn_count_closes(void);

bool ccn_is_in_signal_handler(void);

#pragma GCC visibility pop
