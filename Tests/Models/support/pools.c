#include "loop/loop.h"
#include "stand_ins.h"

void model_collect(cco_loop *loop) {
    if (CCO_LOAD(loop->has_news, relaxed)) cco_loop_take_inbox(loop);
}

bool model_sleep(cco_loop *loop, bool may_time_out) {
    check_pause();
    cco_spin_lock(&loop->lock);
    bool has_news = CCO_LOAD(loop->has_news, relaxed);
    if (!has_news && !may_time_out) check_retry();
    cco_spin_unlock(&loop->lock);
    return has_news;
}

void model_declare_pool(cco_pool *pool) {
    check_declare_lock(&pool->lock);
    check_declare_lock(&pool->monitor_bed.lock);
    check_ignore(&pool->strays);
    for (cco_worker *worker = pool->workers; worker < pool->workers + pool->size; worker++) {
        check_declare_lock(&worker->backlog.lock);
        check_declare_lock(&worker->loop.lock);
        void *hints[] = {
            &worker->loop.turns, &worker->loop.calls, &worker->launches,          &worker->running_priority,
            &worker->changed_at, &worker->cpu_clock,  &worker->pace.sample_began, &worker->pace.calls_before_sample};
        for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) check_ignore(hints[i]);
    }
}

/* Every worker is taken to talk. Timing it would make no two states the same. */
void cco_pace_resume(cco_worker *worker) { (void)worker; }

void cco_pace_pause(cco_worker *worker) { (void)worker; }

void cco_pace_observe(cco_worker *worker, int64_t now) { (void)worker, (void)now; }
