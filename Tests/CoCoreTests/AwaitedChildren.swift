import CoCore
import Dispatch
import TestSupport
import Testing

/// Enough rounds for the caller to be running as a ready coroutine, with a spare stack at hand for its child. The thread
/// then passes straight from one to the other.
private func warmUp() throws {
    for round in 0..<5 { checkEqual(try co_async { round }.await(), round) }
}

private actor Host {
    private nonisolated let executor = QueueExecutor()
    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    func runChildren() throws -> Int {
        try co_run {
            try warmUp()
            return try co_async { self.assumeIsolated { _ in 1 } }.await()
        }
    }
}

/// It has no `checkIsolated`, so only the runtime's own record can vouch for code that runs on it.
private final class QueueExecutor: SerialExecutor {
    private let queue = DispatchQueue(label: "host")

    func enqueue(_ job: UnownedJob) {
        queue.async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
    }
}

extension Contract {
    @Suite struct AwaitedChildren {
        @Test func aParentTimesOutWhileItsChildBlocks() async {
            await on([.balanced]) {
                let release = DispatchSemaphore(value: 0)
                try warmUp()
                checkThrows(CoError.timedOut) {
                    try co_timeout(.milliseconds(20)) { try co_async { release.wait() }.await() }
                }
                release.signal()
            }
        }

        @Test func codeThatBlocksOnAnEndedChildsStackHoldsUpOnlyItself() async {
            await outside {
                let release = DispatchSemaphore(value: 0)
                try co_run(on: CoPool.balanced(threads: 1)) {
                    try warmUp()
                    co_launch { release.signal() }
                    co_launch_now { release.wait() }
                }
            }
        }

        @Test func aLoopOfThemStarvesNoTimer() async {
            await on([.run, .pool, .balanced]) {
                let sleeper = co_launch { try co_delay(.milliseconds(5)) }
                while !sleeper.isFinished { try co_async {}.await() }
            }
        }

        @Test func aCancelledOneNeverRuns() async {
            await on([.run, .balanced]) {
                try warmUp()
                try whileCancelled {
                    let child = co_launch { fail("it ran") }
                    try co_shield { try child.join() }
                }
            }
        }

        @Test func theCallbackOfItsEndRunsOutsideIt() async {
            await on([.run, .pool, .balanced]) {
                try warmUp()
                let seen = Promise<Bool>()
                let child = co_launch { try waitForever() }
                child.whenComplete { seen.fulfill(Coroutine.current == nil && !co_isCancelled()) }
                try letOthersRun()
                child.cancel()
                check(try seen.await())
            }
        }

        @Test func itHasTheIsolationOfTheActorThatRunsItsParent() async {
            await inTask { checkEqual(try await Host().runChildren(), 1) }
        }
    }
}
