import CCoCore
import CoCore
import Dispatch
import Glibc
import TestSupport
import Testing

/// Enough rounds for the caller to be running as a ready coroutine, with a spare stack at hand for its child. The thread
/// then passes straight from one to the other.
private func warmUp() throws {
    for round in 0..<5 { checkEqual(try co_async { round }.await(), round) }
}

private actor Host {
    /// By the runtime's own record.
    nonisolated var isCurrent: Bool {
        let (identity, implementation) = unsafeBitCast(unownedExecutor, to: (UnsafeRawPointer, UInt).self)
        return cco_swift_is_on_executor(identity, implementation)
    }

    /// The visitor comes back, with no isolation, to be next in line after a sibling that ends.
    func isCurrentAfterAVisit() throws -> Bool {
        let isComingBack = Locked(false)
        return try co_run {
            let visitor = co_async {
                try DispatchQueue.global().await {
                    usleep(5000)
                    isComingBack.set(true)
                }
                return self.isCurrent
            }
            co_launch {
                try co_pause()
                while !isComingBack.value { usleep(100) }
                usleep(5000)
                try co_pause()
            }
            return try visitor.await()
        }
    }

    /// The visitor is all that the worker has when its resident parks.
    func isCurrentOnAVisit() async throws -> Bool {
        let (pool, isBusy, isLeaving) = (CoPool(threads: 1), Promise<Void>(), Locked(false))
        let resident = co_launch(on: pool) {
            try co_delay(soon)
            isBusy.fulfill(())
            while !isLeaving.value { usleep(100) }
            usleep(1000)
            try waitForever()
        }
        defer { resident.cancel() }
        try await isBusy.value
        return try await co_enter {
            isLeaving.set(true)
            return try pool.await { self.isCurrent }
        }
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

        @Test func aLoopOfThemThatComputesLetsATimerFireWithinAFewSlices() async {
            await outside {
                try co_run(on: CoPool(threads: 1)) {
                    let sleeper = co_launch { try co_delay(.milliseconds(20)) }
                    try warmUp()
                    var children = 0
                    while !sleeper.isFinished {
                        try co_async { _ = usleep(10_000) }.await()
                        children += 1
                    }
                    check(children < 12, "\(children) children")
                }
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

        @Test func passingTheThreadOnNeitherDropsNorLendsAnActorsIsolation() async {
            await inTask {
                check(try await Host().isCurrentAfterAVisit(), "it is dropped")
                check(try await !Host().isCurrentOnAVisit(), "it is lent")
            }
        }
    }
}
