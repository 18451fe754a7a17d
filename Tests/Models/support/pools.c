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
