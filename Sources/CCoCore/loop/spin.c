/* What a loop with nothing to do does before it sleeps.
 *
 * The faster end of a buffered channel between two threads would be woken for every element, and move the channel's
 * cache lines back and forth each time. So its loop first gives the other end a head start, and then works in a batch.
 * The head start grows for as long as the other end has woken it again by then. It is halved whenever this loop has had
 * to wake another, which was then waiting for it.
 *
 * Where every CPU is taken, each wake would also interrupt a computation. There the head start is a doze: a short sleep
 * that the other end's wake does not end. A waiter is woken only once, so a second post is another's, and ends it.
 * If a whole doze gathers no batch, the other end is waiting for an answer, and the loop stops dozing for a while. */
#include "loop/loop.h"

/* Measured on the select and broadcast workloads. The longest is also the most that it delays the loop's other work. */
#define LONGEST_HEAD_START (8 * CCO_MICROSECOND)
#define HEAD_START_STEP CCO_MICROSECOND

/* Less than the monitor lets a computation keep work from starting. */
#define DOZE (8 * CCO_MILLISECOND)
/* So dozes that gather nothing take less than 2% of the time. */
#define WAKEFULNESS (64 * DOZE)

/* Even with no time, it looks for about a microsecond. */
static bool spin_for_news(cco_loop *loop, int64_t time) {
    for (int64_t until = 0;;) {
        for (int i = 0; i < 32; i++) {
            if (CCO_LOAD(loop->has_news, relaxed)) return true;
            cco_cpu_relax();
        }
        int64_t now = cco_clock();
        if (!until) until = now + time;
        if (now >= until) return false;
    }
}

static void give_head_start(cco_loop *loop, bool was_awaited) {
    if (was_awaited) loop->head_start /= 2;
    if (loop->head_start > 0) {
        for (int64_t until = cco_clock() + loop->head_start; cco_clock() < until;) cco_cpu_relax();
    }
    if (was_awaited) return;
    if (!spin_for_news(loop, 0)) {
        loop->head_start /= 2;
    } else if (loop->head_start < LONGEST_HEAD_START) {
        loop->head_start += HEAD_START_STEP;
    }
}

bool cco_loop_spin(cco_loop *loop) {
    /* Not for a server, whose next event takes far longer to come and whose clients may need the CPU. */
    if (!loop->expects_posts || CCO_LOAD(loop->descriptor_waits, relaxed) > 0) return false;
    cco_thread *thread = cco_this_thread();
    if (thread->is_ahead) give_head_start(loop, thread->has_posted);
    thread->is_ahead = thread->has_posted = false;
    return spin_for_news(loop, CCO_SPIN_TIME);
}

bool cco_loop_doze(cco_loop *loop, uint32_t calls) {
    cco_thread *thread = cco_this_thread();
    cco_dozes *dozes = &loop->dozes;
    int64_t now = cco_clock();
    if (!dozes->has_dozed) {
        dozes->calls_for_one = calls;
    } else if (dozes->was_whole && calls / 2 < dozes->calls_for_one) {
        dozes->not_before = now + WAKEFULNESS;
    }
    dozes->has_dozed = loop->is_trickled && thread->is_ahead && !thread->has_posted && now >= dozes->not_before;
    thread->is_ahead = thread->has_posted = false;
    if (!dozes->has_dozed) return false;
    cco_loop_sleep_through_post(loop, now + DOZE);
    dozes->was_whole = cco_clock() >= now + DOZE && loop->is_trickled;
    return true;
}
