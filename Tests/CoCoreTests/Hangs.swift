import CoCore
import Dispatch
import Foundation
import TestSupport
import Testing

private actor Store {
    var left = 0

    /// Holds the actor until another caller is surely in line.
    func hold(until isQueued: Locked<Bool>) {
        while !isQueued.value { usleep(100) }
        usleep(2000)
    }

    func touch() {}

    func blockOnItself() -> Result<Void, any Error> {
        Result { try co_run { try co_await { left += await Task { 1 }.value } } }
    }
}

@MainActor private func runOnMainActor(_ body: @MainActor () throws -> Void) -> Result<Void, any Error> {
    Result { try co_run { try body() } }
}

extension Contract {
    /// Programs that once froze their thread, or ran another's code on their stack.
    @Suite struct Hangs {
        @Test func loopThatIgnoresItsCancellationStillLetsOthersRun() async {
            await on([.run, .serialQueue]) {
                for call in [co_pause, { try co_delay(never) }, waitForever] as [Body] {
                    let mayEnd = Locked(false)
                    let poller = co_launch_now { while !mayEnd.value { try? call() } }
                    poller.cancel()
                    try co_delay(soon)
                    mayEnd.set(true)
                    try poller.join()
                }
            }
        }

        @Test func deadlineReachesAsyncCodeThatOnlyPolls() async {
            await inRealTime {
                let poll: Body = { try co_await { while true { try Task.checkCancellation() } } }
                checkThrows(CoError.timedOut) { try co_timeout(soon * 5, poll) }
                checkThrows(CoError.timedOut) { try co_timeout(soon * 5) { try [0].co_map { _ in try poll() } } }
            }
        }

        @Test func askingAboutCancellationRunsNoHandlerOfAnother() async {
            await on([.run]) {
                let (isAsking, ranMeanwhile) = (Locked(false), Locked(false))
                let asker = threadID()
                let other = begin {
                    try co_timeout(soon * 2) {
                        try co_await {
                            try await withTaskCancellationHandler {
                                try await Task.sleep(for: never)
                            } onCancel: {
                                ranMeanwhile.set(isAsking.value && threadID() == asker)
                            }
                        }
                    }
                }
                _ = try? co_timeout(soon * 2) {
                    isAsking.set(true)
                    while co_isActive() {}
                    isAsking.set(false)
                }
                checkThrows(CoError.timedOut) { try other.finish() }
                check(!ranMeanwhile.value)
            }
        }

        @Test func awaitOnASharedActorRunsNoOtherTask() async {
            await on([.run, .serialQueue, .pool, .balanced]) {
                let (store, isQueued, callHasEnded) = (Store(), Locked(false), Locked(false))
                let other = Task.detached {
                    try await Task.sleep(for: soon)
                    isQueued.set(true)
                    await store.touch()
                    while !callHasEnded.value { usleep(100) }
                }
                try co_await { await store.hold(until: isQueued) }
                callHasEnded.set(true)
                try co_await { try await other.value }
            }
        }

        @Test func awaitKeepsThePriorityOfTheTaskThatItCameFrom() async {
            await inTask {
                for priority in [TaskPriority.background, .high] {
                    let seen = Promise<[TaskPriority]>()
                    Task.detached(priority: priority) {
                        let priorities = try await co_enter {
                            try [co_await { Task.currentPriority }]
                                + [0].co_map { _ in try co_await { Task.currentPriority } }
                        }
                        seen.fulfill(priorities)
                    }
                    checkEqual(try await seen.value, [priority, priority])
                }
            }
        }

        @Test func runRefusesToWaitForTheActorThatItBlocks() async {
            await inTask {
                let outcomes = await [
                    runOnMainActor { try co_await { try await Task.sleep(for: soon) } },
                    runOnMainActor { try co_async(on: CoPool.shared) { try co_onmain {} }.await() },
                    Store().blockOnItself(),
                ]
                for outcome in outcomes { checkContains(checkThrows(CoError.misuse, outcome.get), "co_enter") }
                try await runOnMainActor { try co_delay(soon) }.get()
            }
        }
    }
}
