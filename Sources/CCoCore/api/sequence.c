/* A generator for C, whose values are pointers. */
#include "base/thread.h"
#include "sync/generator.h"

typedef struct {
    cco_body body;
    void *argument;
    cco_status failure; /* until cco_next has returned it */
} sequence;

static void enter(void *context, cco_status status) {
    (void)status;
    sequence *self = context;
    self->failure = self->body(self->argument);
}

cco_generator *cco_sequence(cco_body body, void *argument) {
    sequence *self = cco_checked(malloc(sizeof *self));
    *self = (sequence){body, argument, CCO_OK};
    return cco_generator_create(enter, self, 0, (cco_site){"cco_sequence", 0});
}

cco_status cco_yield(void *value) {
    uint64_t serial = cco_this_thread()->fiber->serial;
    return serial ? cco_generator_yield(serial, (const void *)&value) : CCO_MISUSE;
}

cco_status cco_next(cco_generator *generator, void **value) {
    uintptr_t step = cco_generator_step(generator);
    if (step >= CCO_FIRST_ADDRESS) {
        *value = *(void **)step; /* a switch carries one word */
        return CCO_OK;
    }
    if (step == CCO_ABANDONED) return CCO_CLOSED;
    if (step != CCO_CLOSED) return (cco_status)step;
    cco_generator_reap(generator);
    sequence *self = cco_generator_context(generator);
    cco_status failure = self->failure;
    self->failure = CCO_OK;
    if (failure != CCO_OK) return failure;
    return cco_generator_was_interrupted(generator) ? CCO_CANCELLED : CCO_CLOSED;
}

void cco_generator_release(cco_generator *generator) {
    sequence *self = cco_generator_context(generator);
    cco_generator_free(generator);
    free(self);
}
