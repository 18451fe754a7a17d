/* getaddrinfo. The calls that it makes inside the C library cannot be replaced, so all of it goes to a thread. A
 * cancelled caller leaves it there, which is why the thread has copies of the arguments. */
#include "handlers.h"

#include <arpa/inet.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    _Atomic int owners;
    cco_promise *ended;
    void *hold; /* on a simulation's clock */
    char *host;
    char *service;
    bool has_hints;
    struct addrinfo hints;
    int result;
    int error_number;
    struct addrinfo *found; /* until the caller takes it */
} lookup;

static void release(lookup *job) {
    if (atomic_fetch_sub(&job->owners, 1) > 1) return;
    if (job->found) freeaddrinfo(job->found);
    cco_promise_release(job->ended);
    free(job->host);
    free(job->service);
    free(job);
}

static void look_up(void *context) {
    lookup *job = context;
    struct addrinfo *found;
    job->result = CCN_REAL.getaddrinfo(job->host, job->service, job->has_hints ? &job->hints : NULL, &found);
    job->error_number = errno;
    if (job->result == 0) job->found = found;
    cco_promise_fulfill(job->ended, NULL);
    if (job->hold) cco_simulation_let_go(job->hold);
    release(job);
}

/* With one owner. NULL if memory has run out. */
static lookup *create(const char *host, const char *service, const struct addrinfo *hints) {
    lookup *job = calloc(1, sizeof *job);
    if (!job) return NULL;
    job->owners = 1;
    job->ended = cco_promise_create();
    job->host = strdup(host);
    job->service = service ? strdup(service) : NULL;
    job->has_hints = hints != NULL;
    if (hints) job->hints = *hints;
    if (job->host && (job->service || !service)) return job;
    release(job);
    return NULL;
}

static cco_status await(lookup *job) {
    job->owners++;
    job->hold = cco_simulation_hold("getaddrinfo was called");
    cco_status status = cco_blocking_submit(CCO_LANE_LOOKUPS, look_up, job);
    if (status != CCO_OK) {
        job->owners--;
        if (job->hold) cco_simulation_let_go(job->hold);
        return status;
    }
    ccn_openssl_errors ours = ccn_openssl_take();
    status = cco_await(job->ended, NULL);
    ccn_openssl_restore(ours);
    return status;
}

static bool needs_no_resolver(const char *host, const struct addrinfo *hints) {
    struct in6_addr address;
    return !host || (hints && hints->ai_flags & AI_NUMERICHOST) || inet_pton(AF_INET, host, &address) == 1 ||
           inet_pton(AF_INET6, host, &address) == 1;
}

int ccn_getaddrinfo(ccn_scope *scope, const char *host, const char *service, const struct addrinfo *hints,
                    struct addrinfo **found) {
    if (needs_no_resolver(host, hints)) return CCN_REAL.getaddrinfo(host, service, hints, found);
    ccn_call call = ccn_begin(scope);
    lookup *job = create(host, service, hints);
    if (!job) return EAI_MEMORY;
    int failure = ccn_checkpoint(&call);
    if (!failure) failure = ccn_outcome(&call, await(job));
    int result = failure ? EAI_SYSTEM : job->result;
    if (!failure && result == EAI_SYSTEM) failure = job->error_number;
    if (result == 0) {
        *found = job->found;
        job->found = NULL;
    }
    release(job);
    ccn_end(&call, failure);
    return result;
}
