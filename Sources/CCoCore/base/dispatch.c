#include "base/dispatch.h"
#include "base/text.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define WEAK __attribute__((weak))
WEAK void *dispatch_get_current_queue(void);
WEAK const char *dispatch_queue_get_label(void *queue);
WEAK void dispatch_async_f(void *queue, void *context, void (*work)(void *context));
WEAK void dispatch_retain(void *object);
WEAK void dispatch_release(void *object);
/* The main queue, and the two calls through which Foundation's RunLoop serves it. */
WEAK extern char main_queue __asm__("_dispatch_main_q");
WEAK int main_queue_handle(void) __asm__("_dispatch_get_main_queue_handle_4CF");
WEAK void main_queue_callback(void *unused) __asm__("_dispatch_main_queue_callback_4CF");

void *cco_dispatch_current_queue(void) { return dispatch_get_current_queue ? dispatch_get_current_queue() : NULL; }

void *cco_dispatch_own_queue(void) {
    void *queue = cco_dispatch_current_queue(); /* a global queue, on a thread that is in none */
    if (!queue) return NULL;
    const char *label = dispatch_queue_get_label(queue);
    return cco_starts_with(label, "com.apple.root.") || cco_starts_with(label, "Swift global concurrent queue") ? NULL
                                                                                                                : queue;
}

void cco_dispatch_retain(void *queue) { dispatch_retain(queue); }

void cco_dispatch_release(void *queue) { dispatch_release(queue); }

void cco_dispatch_submit(void *queue, cco_action work, void *context) { dispatch_async_f(queue, context, work); }

void *cco_dispatch_main_queue(void) { return &main_queue; }

bool cco_dispatch_can_serve_main(void) {
    bool is_on_it = main_queue_handle && main_queue_callback && cco_dispatch_current_queue() == &main_queue;
    return is_on_it && gettid() == getpid();
}

/* libdispatch makes the doorbell on first use, and stops the process if it cannot. So try one first. */
int cco_dispatch_main_doorbell(void) {
    int trial = eventfd(0, EFD_CLOEXEC);
    if (trial < 0) return -1;
    close(trial);
    return main_queue_handle();
}

/* It does nothing inside a block of the main queue. */
void cco_dispatch_drain_main(void) { main_queue_callback(NULL); }

static unsigned long probes_sent, probes_run; /* the main queue's */

static void count_probe(void *unused) {
    (void)unused;
    probes_run++;
}

/* Top-level code counts as the main queue, but can serve it. Inside one of its blocks, serving it does nothing. */
bool cco_caller_holds_main_queue(void) {
    void *queue = cco_dispatch_main_queue();
    if (!queue || cco_dispatch_current_queue() != queue) return false;
    if (!cco_dispatch_can_serve_main()) return true;
    if (cco_dispatch_main_doorbell() < 0) return false;
    unsigned long probe = ++probes_sent;
    cco_dispatch_submit(queue, count_probe, NULL);
    cco_dispatch_drain_main();
    return probes_run < probe;
}
