/* The scenario's threads, which take turns on one real thread. */
#include "request.h"

#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum {
    MOST_STACKS = 8,
    STACK_SIZE = 64 * 1024,
    /* Left-overs below the stack pointer would turn up in later frames, and make equal states look different. */
    WIPED_BYTES = 2048
};

typedef struct {
    void *registers[5]; /* for __builtin_setjmp */
    char *lowest_used;
    char *end;
    void (*main)(void *);
    void *argument;
} stack;

typedef struct {
    request request;
    stack *stack;
    stack *own_stack;
} thread;

static stack stacks[MOST_STACKS];
static thread threads[CHECK_THREADS];
static int stacks_made, threads_made;

_Thread_local int running_thread = -1;
static _Thread_local stack checker_stack;
static _Thread_local uint64_t latest_answer;

__attribute__((noinline)) static void leave(stack *from, stack *to) {
    from->lowest_used = __builtin_frame_address(0);
    __builtin_longjmp(to->registers, 1);
}

/* Unlike swapcontext, it makes no system call. It needs -fno-ipa-ra, or callers would expect it to keep registers. */
__attribute__((noinline)) static void switch_stacks(stack *from, stack *to) {
    if (!__builtin_setjmp(from->registers)) leave(from, to);
}

static void stack_base(void) {
    stack *self = &stacks[stacks_made];
    switch_stacks(self, &checker_stack);
    self->main(self->argument);
    check_exit();
}

__attribute__((noinline)) static void enter_new_stack(ucontext_t *context) {
    if (!__builtin_setjmp(checker_stack.registers)) setcontext(context);
}

int check_create_stack(void (*main)(void *), void *argument) {
    if (stacks_made == MOST_STACKS) search_give_up("too many stacks");
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = calloc(1, STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&context, stack_base, 0);
    stacks[stacks_made] =
        (stack){.end = (char *)context.uc_stack.ss_sp + STACK_SIZE, .main = main, .argument = argument};
    enter_new_stack(&context);
    return stacks_made++;
}

int check_spawn(void (*main)(void *), void *argument) {
    if (threads_made == CHECK_THREADS) search_give_up("too many threads");
    threads[threads_made].stack = threads[threads_made].own_stack = &stacks[check_create_stack(main, argument)];
    return threads_made++;
}

int check_stack_of(int thread) { return (int)(threads[thread].own_stack - stacks); }

void check_switch_stack(int number) {
    for (int i = 0; i < threads_made; i++) {
        if (threads[i].stack == &stacks[number]) search_fail("assertion", "two threads are on one stack");
    }
    stack *from = threads[running_thread].stack;
    threads[running_thread].stack = &stacks[number];
    switch_stacks(from, &stacks[number]);
}

int thread_count(void) { return threads_made; }

const request *thread_request(int thread) { return &threads[thread].request; }

void thread_start(int thread) { thread_answer(thread, 0); }

void thread_answer(int thread, uint64_t answer) {
    stack *to = threads[thread].stack;
    memset(to->lowest_used - WIPED_BYTES, 0, WIPED_BYTES);
    check_will_run(thread);
    latest_answer = answer;
    running_thread = thread;
    switch_stacks(&checker_stack, to);
    running_thread = -1;
}

uint64_t thread_ask(operation operation, void *address, int size, uint64_t operand, uint64_t expected, int order,
                    int failure_order, void *code) {
    thread *self = &threads[running_thread];
    self->request = (request){operation, size, order, failure_order, address, operand, expected, code};
    switch_stacks(self->stack, &checker_stack);
    return latest_answer;
}

bool stacks_contain(const void *address) {
    for (stack *each = stacks; each < stacks + stacks_made; each++) {
        if ((uintptr_t)each->end - (uintptr_t)address <= STACK_SIZE) return true;
    }
    return false;
}

char *stacks_save(char *to) {
    for (stack *each = stacks; each < stacks + stacks_made; each++) {
        to = mempcpy(to, each->lowest_used, each->end - each->lowest_used);
    }
    return to;
}

const char *stacks_restore(const char *from) {
    for (stack *each = stacks; each < stacks + stacks_made; each++) {
        memcpy(each->lowest_used, from, each->end - each->lowest_used);
        from += each->end - each->lowest_used;
    }
    return from;
}
