import Foundation
import Synchronization

// Each lies between two synchronous steps, as the bugs of libraries do.

extension Bug {
    static let betweenLocks: [Bug] = [
        .tasks("check-then-park") { try await CheckThenPark.run(checked: true, mended: $0) },
        .tasks("check-then-park-unsafely") { try await CheckThenPark.run(checked: false, mended: $0) },
        .tasks("resume-under-lock") { try await ResumeUnderLock.run(mended: $0) },
        .tasks("resumed-twice", .traps) { try await ResumedTwice.run(mended: $0) },
        .tasks("read-and-write-under-two-locks") { isMended in
            let total = Guarded(0)
            await together(2) { _ in
                let seen = total.value
                total.update { $0 = (isMended ? $0 : seen) + 1 }
            }
            try ensure(total.value == 2, "an increment was lost")
        },
        .tasks("thread-locks-in-both-orders") { isMended in
            let accounts = [Guarded(0), Guarded(0)]
            await together(2) { index in
                let first = isMended ? 0 : index
                accounts[first].update { _ in accounts[1 - first].update { $0 += 1 } }
            }
        },
        .tasks("task-ends-before-it-is-stored") { isMended in
            let running = Shared<[Task<Void, Never>]>([])
            let start: @Sendable () -> Task<Void, Never> = { Task { running.value = [] } }
            let task =
                isMended
                ? running.update {
                    $0 = [start()]
                    return $0[0]
                } : start()
            if !isMended { running.value = [task] }
            await task.value
            try ensure(running.value.isEmpty, "a task that has ended is listed as running")
        },
        .tasks("cancelled-before-it-parks") { isMended in
            let state = Shared<(isCancelled: Bool, waiter: CheckedContinuation<Void, Never>?)>((false, nil))
            let waiter = Task {
                await withTaskCancellationHandler {
                    if Task.isCancelled { return }
                    await withCheckedContinuation { (me: CheckedContinuation<Void, Never>) in
                        if state.update({
                            $0.waiter = me
                            return isMended && $0.isCancelled
                        }) {
                            me.resume()
                        }
                    }
                } onCancel: {
                    state.update {
                        $0.isCancelled = true
                        return $0.waiter
                    }?.resume()
                }
            }
            waiter.cancel()
            await waiter.value
        },
        .tasks("resumed-before-the-result-is-stored") { isMended in
            let result = Shared(0)
            await withCheckedContinuation { done in
                Task {
                    if isMended { result.value = 1 }
                    done.resume()
                    result.value = 1
                }
            }
            try ensure(result.value == 1, "the caller went on without its result")
        },
        .tasks("stream-values-overtake") { isMended in
            let (stream, feed) = AsyncStream.makeStream(of: Int.self)
            let version = Guarded(0)
            await together(2) { _ in
                let next = version.update { (latest: inout Int) in
                    latest += 1
                    if isMended { feed.yield(latest) }
                    return latest
                }
                if !isMended { feed.yield(next) }
            }
            feed.finish()
            try ensure(await stream.reduce(0) { $1 } == 2, "an old value came last")
        },
        .tasks("condition-not-checked-again") { isMended in
            let shelf = Shelf(checksAgain: isMended)
            await together(4) { $0 < 2 ? shelf.take() : shelf.put() }
            try ensure(!shelf.wasOverdrawn, "something was taken from an empty shelf")
        },
    ]

    static let inAtomics: [Bug] = [
        .tasks("two-mutex-sections", .needsAtomics) { try await TwoLockSections.run(mended: $0) },
        .tasks("load-then-store", .needsAtomics) { isMended in
            let counter = Atomics()
            await together(2) { _ in
                if isMended {
                    counter.number.add(1, ordering: .relaxed)
                    return
                }
                counter.number.store(counter.number.load(ordering: .relaxed) + 1, ordering: .relaxed)
            }
            try ensure(counter.number.load(ordering: .relaxed) == 2, "an increment was lost")
        },
        .tasks("flag-raised-before-the-value", .needsAtomics) { isMended in
            let slot = Atomics()
            Task {
                if isMended { slot.number.store(7, ordering: .relaxed) }
                slot.flag.store(true, ordering: .releasing)
                slot.number.store(7, ordering: .relaxed)
            }
            while !slot.flag.load(ordering: .acquiring) { continue }
            try ensure(slot.number.load(ordering: .relaxed) == 7, "the value was not there yet")
        },
        .tasks("mutexes-in-both-orders", .needsAtomics) { isMended in
            let accounts = [Shared(0), Shared(0)]
            await together(2) { index in
                let first = isMended ? 0 : index
                accounts[first].update { _ in accounts[1 - first].update { $0 += 1 } }
            }
        },
    ]
}

private final class Atomics: Sendable {
    let number = Atomic(0)
    let flag = Atomic(false)
}

final class Shelf: @unchecked Sendable {  // `condition` guards the rest.
    private(set) var wasOverdrawn = false
    private let condition = NSCondition()
    private let checksAgain: Bool
    private var count = 0

    init(checksAgain: Bool) { self.checksAgain = checksAgain }

    func put() {
        condition.withLock {
            count += 1
            condition.broadcast()
        }
    }

    func take() {
        condition.withLock {
            if count == 0 { repeat { condition.wait() } while checksAgain && count == 0 }
            count -= 1
            wasOverdrawn = wasOverdrawn || count < 0
        }
    }
}
