"""Changes to the engine, each of which must make a scenario fail. They show that the checks can fail, and that each of
these orderings is needed."""
from typing import NamedTuple


class Mutant(NamedTuple):
    scenario: str  # the model's name and the scenario's
    file: str
    name: str
    old: str
    new: str
    everywhere: bool = False  # otherwise `old` must occur once


def weakened(scenario: str, file: str, old: str, order: str) -> Mutant:
    """`old` ends in a memory order and a parenthesis."""
    start, _, _ = old.rpartition(" ")
    return Mutant(scenario, file, f"{old} as {order}", old, f"{start} {order})")


def removed(scenario: str, file: str, old: str) -> Mutant:
    return Mutant(scenario, file, f"without {old}", old, ";" if old.endswith(";") else "")


MUTANTS: list[Mutant] = [
    # The spin lock
    weakened("lock revoked", "base/spin.h", "(spin, true, memory_order_acquire)", "memory_order_relaxed"),
    weakened("lock revoked", "base/spin.h", "CCO_STORE(*spin, false, release)", "relaxed"),

    # The biased lock
    removed("lock revoked", "base/lock.h", "atomic_signal_fence(memory_order_seq_cst);"),
    removed("lock revoked", "base/lock.c", "cco_heavy_fence();"),
    Mutant("lock revoked", "base/lock.c", "an ordinary fence for the heavy one",
           "cco_heavy_fence();", "atomic_thread_fence(memory_order_seq_cst);"),
    weakened("lock revoked", "base/lock.c", "CCO_LOAD(owner->holding, acquire)", "relaxed"),
    Mutant("lock revoked", "base/lock.h", "a relaxed unlock",
           "CCO_STORE(thread->holding, NULL, release)", "CCO_STORE(thread->holding, NULL, relaxed)", everywhere=True),
    removed("lock without-membarrier", "base/lock.c", "&& cco_has_membarrier"),

    # The claim
    weakened("claim cancelled", "claim/waiter.h", "CCO_STORE(waiter->claim, (uintptr_t)region, seq_cst)", "release"),
    weakened("claim cancelled", "claim/region.c", "CCO_STORE(region->cancelled, true, seq_cst)", "release"),
    weakened("claim cancelled", "claim/region.h", "CCO_LOAD(region->cancelled, seq_cst)", "acquire"),
    Mutant("claim cancelled", "claim/waiter.h", "an interruption that is not seq_cst",
           "atomic_compare_exchange_strong(&waiter->claim, &armed, CCO_INTERRUPTED)",
           "atomic_compare_exchange_strong_explicit(&waiter->claim, &armed, CCO_INTERRUPTED, "
           "memory_order_acq_rel, memory_order_acquire)"),
    Mutant("claim select-against-all", "claim/waiter.h", "a store for the claim's compare-and-swap",
           "!atomic_compare_exchange_strong(&entry->waiter->claim, &armed, (uintptr_t)entry + 1)",
           "(CCO_STORE(entry->waiter->claim, (uintptr_t)entry + 1, seq_cst), false)"),
    removed("claim send-against-cancel", "claim/waiter.h", "armed & 1 ||"),
    removed("claim cancelled", "task/wait.c", "interrupt_if_cancelled(thread, waiter, region);"),
    Mutant("claim select-gives-up", "sync/select.c", "giving up without winning the claim",
           "!cco_waiter_interrupt(waiter, region)", "(cco_waiter_interrupt(waiter, region), false)"),
    removed("claim receiver-has-the-bias", "base/lock.c", "if (CCO_UNLIKELY(owner)) revoke_bias(lock, owner);"),
    Mutant("claim on-a-loop", "loop/ownership.h", "pushing onto another thread's ready queue",
           "!loop || loop != thread->loop)) return false;",
           "!loop)) return false;\nif (loop != thread->loop) return cco_queue_push(&loop->ready, waiter), true;"),

    # The handshake
    Mutant("claim woken-twice", "task/wake.c", "a waker that always submits",
           "WOKEN) == PARKED", "WOKEN) != WOKEN"),
    *(
        Mutant("claim woken-twice", "task/wake.c", f"the swap to {state} as {order}",
               f"atomic_exchange(&coroutine->handshake, {state})",
               f"atomic_exchange_explicit(&coroutine->handshake, {state}, memory_order_{order})")
        for state in ("WOKEN", "PARKED") for order in ("acquire", "release")
    ),
    removed("claim woken-twice", "task/wake.c", "CCO_STORE(coroutine->handshake, RUNNING, release);"),
    weakened("claim carried-without-order", "task/wake.c",
             "CCO_STORE(coroutine->handshake, RUNNING, release)", "relaxed"),
    weakened("claim carried-without-order", "task/resume.c", "CCO_LOAD(coroutine->handshake, acquire)", "relaxed"),

    # The search for a cycle of waits
    weakened("cycle closed-by-both", "task/dependency.c",
             "CCO_STORE(self->dependency, dependency, seq_cst)", "release"),
    weakened("cycle closed-by-both", "task/dependency.c", "CCO_LOAD(waiter->dependency, seq_cst)", "acquire"),
    weakened("cycle closed-by-both", "task/dependency.c", "readers, 1, memory_order_release)", "memory_order_relaxed"),
    weakened("cycle closed-by-both", "task/dependency.c", "CCO_LOAD(dependency->readers, acquire)", "relaxed"),
    weakened("cycle closed-by-both", "task/dependency.h", "CCO_LOAD(dependency->readers, acquire)", "relaxed"),
    weakened("cycle closed-by-both", "task/dependency.h", "dependency, dependency, release)", "relaxed"),

    # A loop's sleep
    Mutant("loop on-futex", "loop/loop.c", "sleeping in spite of news",
           "bool has_news = CCO_LOAD(loop->has_news, relaxed);", "bool has_news = false;"),
    Mutant("loop on-futex", "loop/loop.c", "a ring that leaves the futex's word alone",
           "CCO_STORE(loop->asleep, AWAKE, relaxed);\n        atomic_fetch_add", "atomic_fetch_add"),
    weakened("loop on-epoll", "loop/loop.c", "CCO_LOAD(loop->ringing, acquire)", "relaxed"),

    # A pool's end, and a wake that takes a coroutine to another worker
    weakened("workers released-meanwhile", "sched/pool.c", "CCO_STORE(pool->is_released, true, seq_cst)", "release"),
    weakened("workers released-meanwhile", "sched/pool.c", "CCO_LOAD(pool->is_released, seq_cst)", "acquire"),
    weakened("workers released-meanwhile", "sched/pool.c",
             "CCO_LOAD(pool->workers[i].departures, seq_cst)", "acquire"),
    Mutant("workers released-first", "sched/pool.c", "ending with work left", "if (left > 0)", "if (false)"),
    weakened("workers waker-keeps-it", "sched/balance.c", "CCO_LOAD(home->is_idle, acquire)", "relaxed"),
    weakened("workers waker-keeps-it", "sched/worker.c", "CCO_STORE(worker->is_idle, true, release)", "relaxed"),

    # The seizure
    removed("seizure taken-from-a-pair", "loop/ownership.c", "cco_heavy_fence();"),
    Mutant("seizure taken-from-a-pair", "loop/ownership.h", "a hold without its fence",
           "cco_light_fence();\n    /* Acquire", "/*"),
    Mutant("seizure taken-during-a-store", "loop/ownership.h", "cco_loop_is_driven_by without its fence",
           "cco_light_fence();\n    return CCO_LOAD", "return CCO_LOAD"),
    removed("seizure without-membarrier", "base/barrier.h",
            "if (CCO_UNLIKELY(!cco_has_membarrier)) atomic_thread_fence(memory_order_seq_cst);"),
    weakened("seizure borrowed-from-a-pair", "loop/ownership.h", "CCO_LOAD(loop->owner, acquire)", "relaxed"),
    weakened("seizure borrowed-from-a-pair", "loop/ownership.c", "CCO_STORE(loop->owner, owner, release)", "relaxed"),
    weakened("seizure taken-at-a-yield", "loop/ownership.h",
             "CCO_STORE(thread->loop_holder, NULL, release)", "relaxed"),
    weakened("seizure taken-from-a-pair", "loop/ownership.h",
             "CCO_STORE(thread->loop_holder, earlier_holder, release)", "relaxed"),
    weakened("seizure taken-from-a-pair", "loop/ownership.h",
             "CCO_STORE(thread->loop_holder, thread->fiber, release)", "relaxed"),
    weakened("seizure taken-from-a-pair", "loop/ownership.c", "CCO_LOAD(owner->loop_holder, acquire)", "relaxed"),
    weakened("seizure taken-from-a-pair", "loop/ownership.c", "(&thread->fiber, __ATOMIC_ACQUIRE)", "__ATOMIC_RELAXED"),
    Mutant("seizure taken-from-a-pair", "fiber/switch_aarch64.S", "str for stlr", "stlr x1, [x3]", "str x1, [x3]"),
    Mutant("seizure taken-during-a-wake", "task/wait.c", "a stray that keeps its loop",
           "coroutine->strayed_from = loop;\n    coroutine->ready.waiter.loop = NULL;", ""),
    Mutant("seizure taken-during-a-wake", "task/wait.c", "telling the resumer of a coroutine that is its loop's",
           "is_the_loops ? 0 : (uintptr_t)coroutine", "(uintptr_t)coroutine"),

    # The monitor
    removed("monitor roused-at-the-start", "sched/worker.c", "cco_monitor_rouse(worker->pool);"),
    weakened("monitor roused-at-the-start", "sched/monitor.c",
             "CCO_STORE(pool->monitor_sleeps, true, seq_cst)", "release"),
    weakened("monitor roused-at-the-start", "sched/monitor.c",
             "CCO_LOAD(pool->workers[idle].is_idle, seq_cst)", "acquire"),
    weakened("monitor roused-at-the-start", "sched/worker.c", "CCO_STORE(worker->is_idle, false, seq_cst)", "release"),
    weakened("monitor roused-at-the-start", "sched/monitor.c", "CCO_LOAD(pool->monitor_sleeps, seq_cst)", "acquire"),
    removed("monitor hands-off", "sched/monitor.c", "look_for_stall(worker, owner, now, elapsed);"),
    removed("monitor wakes-a-thief", "sched/monitor.c", "cco_pool_wake_idle_worker(worker->pool);"),
]
