#include "sched/threads.h"
#include "host/sched.h"
#include "loop/loop.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* How long an idle thread waits for more work before it exits. */
#define RETIREMENT CCO_SECOND

/* Far more than a frame or a page. It guards a thread's stack, and is kept at the top of one that is out of use. */
enum { MARGIN = 64 << 10 };

/* A thread's thread-locals lie in its stack. Compiled code keeps their addresses across a wait, as Mutex does for the
 * thread's id, so a coroutine that has moved may read them after the thread has exited. These records and their stacks
 * are therefore used again, but never freed. */
typedef struct helper {
    cco_loop bed;
    TAILQ_ENTRY(helper) link; /* `lock` */
    const char *name;         /* these three are `lock`'s while it is idle */
    bool (*main)(void *);
    void *argument;
    char *stack;
    pid_t tid;
} helper;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, helper) idle = TAILQ_HEAD_INITIALIZER(idle);       /* the latest first, whose cache is warmest */
static TAILQ_HEAD(, helper) retired = TAILQ_HEAD_INITIALIZER(retired); /* the earliest first */

/* Returns false when it is time to retire. */
static bool await_work(helper *self) {
    int64_t until = cco_clock() + RETIREMENT;
    pthread_mutex_lock(&lock);
    self->main = NULL;
    TAILQ_INSERT_HEAD(&idle, self, link);
    while (!self->main && cco_clock() < until) {
        pthread_mutex_unlock(&lock);
        if (!cco_loop_spin(&self->bed, NULL)) cco_loop_sleep(&self->bed, until);
        cco_loop_take_inbox(&self->bed);
        pthread_mutex_lock(&lock);
    }
    bool has_work = self->main;
    if (!has_work) TAILQ_REMOVE(&idle, self, link);
    pthread_mutex_unlock(&lock);
    return has_work;
}

static void retire(helper *self) {
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&retired, self, link);
    pthread_mutex_unlock(&lock);
}

static void *serve(void *context) {
    helper *self = context;
    self->tid = gettid();
    cco_loops_of(cco_this_thread())->bed = &self->bed;
    const char *name = NULL;
    do {
        if (name != self->name) prctl(PR_SET_NAME, name = self->name);
    } while (self->main(self->argument) && await_work(self));
    size_t unused = (size_t)((char *)__builtin_frame_address(0) - self->stack) / MARGIN - 1;
    madvise(self->stack, unused * MARGIN, MADV_DONTNEED);
    retire(self);
    return NULL;
}

/* The kernel forgets a thread's id only after its last use of the stack. NULL if there is no memory. */
static helper *take_record(void) {
    pthread_mutex_lock(&lock);
    helper *record = TAILQ_FIRST(&retired);
    if (record && record->tid && tgkill(getpid(), record->tid, 0) == 0) record = NULL;
    if (record) TAILQ_REMOVE(&retired, record, link);
    pthread_mutex_unlock(&lock);
    if (record) return record;

    char *stack = mmap(NULL, MARGIN + CCO_THREAD_STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) return NULL;
    if (mprotect(stack, MARGIN, PROT_NONE) != 0) {
        munmap(stack, MARGIN + CCO_THREAD_STACK_SIZE);
        return NULL;
    }
    record = cco_allocate_zeroed(sizeof *record, CCO_CACHE_LINE);
    record->stack = stack;
    cco_loop_init(&record->bed);
    return record;
}

cco_status cco_threads_run(const char *name, bool (*main)(void *), void *argument) {
    pthread_mutex_lock(&lock);
    helper *chosen = TAILQ_FIRST(&idle);
    bool was_idle = chosen;
    if (was_idle) {
        TAILQ_REMOVE(&idle, chosen, link);
    } else {
        pthread_mutex_unlock(&lock);
        chosen = take_record();
        if (!chosen) return cco_refuse(CCO_OUT_OF_RESOURCES, "a thread could not be started; see ulimit -v");
        pthread_mutex_lock(&lock);
    }
    chosen->name = name;
    chosen->main = main;
    chosen->argument = argument;
    pthread_mutex_unlock(&lock);
    if (was_idle) {
        cco_loop_poke(&chosen->bed);
        return CCO_OK;
    }
    cco_status status = cco_spawn_thread(NULL, chosen->stack + MARGIN, serve, chosen);
    if (status != CCO_OK) retire(chosen);
    return status;
}
