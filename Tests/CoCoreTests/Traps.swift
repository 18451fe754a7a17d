import CoCore
import Foundation
import Synchronization
import TestSupport
import Testing

/// A class, so that Swift checks accesses to its property at run time.
private final class Counter {
    var value = 0
}

@inline(never) private func modify(_ value: inout Int, around body: () throws -> Void) rethrows {
    value += 1
    try body()
    value += 1
}

/// Passing a counter through here hides it from the optimiser, which would otherwise drop the checks.
private let escapedCounters = Locked<Counter?>(nil)

@inline(never) private func makeCounter() -> Counter {
    let counter = Counter()
    escapedCounters.set(counter)
    return counter
}

private enum Context {
    @TaskLocal static var label = "none"
}

private struct WeakHolder: Sendable {
    weak var target: Sentinel?
    var anything: any Sendable
}

/// Resumes a coroutine on a new thread each time.
private struct RestlessScheduler: CoroutineScheduler {
    func scheduleTask(_ task: @escaping @Sendable () -> Void) { Thread.detachNewThread(task) }
}

extension Contract {
    /// Correct Swift that crashes on a naive stack switch. `Processes` has the traps that need a process of their own.
    @Suite struct Traps {
        @Test func suspensionInsideAnInoutAccessMayResumeOnAnotherThread() async {
            await inRealTime {
                _ = try (0..<4).co_map { _ in
                    let (outer, inner) = (makeCounter(), makeCounter())
                    for _ in 0..<5 {
                        try modify(&outer.value) {
                            try RestlessScheduler().await { try modify(&makeCounter().value) { try co_pause() } }
                            try modify(&inner.value) { try co_pause() }
                        }
                    }
                    checkEqual([outer.value, inner.value], [10, 10])
                }
            }
        }

        @Test func generatorMayYieldInsideAnInoutAccessAndChangeThread() async {
            await on([.run]) {
                try co_async(on: RestlessScheduler()) {
                    let (produced, consumed) = (makeCounter(), makeCounter())
                    let generator = co_sequence(Int.self) { yield in
                        for number in 0..<5 { try modify(&produced.value) { try yield(number) } }
                    }
                    for number in 0..<5 {
                        try modify(&consumed.value) { checkEqual(try generator.next(), number) }
                        try co_pause()
                    }
                }.await()
            }
        }

        @Test func taskLocalsStayWithTheirCoroutine() async {
            await everywhere {
                _ = try (0..<4).co_map { index in
                    checkEqual(Context.label, "none")
                    try Context.$label.withValue("\(index)") {
                        for _ in 0..<3 {
                            try co_pause()
                            try DispatchQueue.global().await { checkEqual(Context.label, "\(index)") }
                        }
                    }
                    checkEqual(Context.label, "none")
                }
            }
        }

        @Test func taskLocalOfAGeneratorDoesNotLeakToItsConsumer() async {
            let body: Body = {
                let generator = co_sequence(String.self) { yield in
                    try Context.$label.withValue("generator") { for _ in 0..<2 { try yield(Context.label) } }
                }
                try Context.$label.withValue("consumer") {
                    checkEqual(try generator.next(), "generator")
                    checkEqual(Context.label, "consumer")
                }
                checkEqual(Array(generator), ["generator"])
                checkEqual(Context.label, "none")
            }
            await outside("thread", body)
            await inTask { try body() }
        }

        @Test func generatorIsConsumedInsideATaskAcrossAwaits() async {
            await inTask {
                let generator = co_sequence(Int.self) { yield in
                    try Context.$label.withValue("generator") { for number in 0..<20 { try yield(number) } }
                }
                for number in 0..<20 {
                    checkEqual(try generator.next(), number)
                    await Task.yield()
                    checkEqual(Context.label, "none")
                }
            }
        }

        @Test func coroutineResumedInsideATaskDoesNotBorrowIt() async {
            await inTask {
                let gate = Promise<Void>()
                let promise = co_async(on: InlineScheduler()) {
                    try Context.$label.withValue("coroutine") {
                        try gate.await()
                        return withUnsafeCurrentTask { $0 == nil } && Context.label == "coroutine"
                    }
                }
                Context.$label.withValue("task") { gate.fulfill(()) }
                check(try await promise.value)
            }
        }

        @Test func mutexBetweenSuspensions() async {
            await on([.globalQueue, .pool]) {
                let total = Mutex(0)
                _ = try (0..<8).co_map { _ in
                    for _ in 0..<2000 {
                        total.withLock { $0 += 1 }
                        try co_pause()
                    }
                }
                checkEqual(total.withLock { $0 }, 16_000)
            }
        }

        @Test func currentCoroutineIsRightAfterAChangeOfThread() async {
            await on([.run]) {
                _ = try (0..<4).co_map(on: RestlessScheduler()) { _ in
                    let me = Coroutine.current
                    for _ in 0..<10 {
                        try co_pause()
                        check(me != nil && Coroutine.current === me)
                    }
                }
            }
        }

        @Test(.enabled(if: !isOptimized, "only debug builds promise the check"))
        func suspendingInsideQueueSyncIsMisuse() async {
            await inRealTime {
                let other = DispatchQueue(label: "held")
                checkThrows(CoError.misuse) { try other.sync { try co_delay(soon) } }
                try co_delay(soon)
            }
        }

        @Test func deeplyNestedJSONFitsTheDefaultStack() async {
            await everywhere {
                let text = String(repeating: "[", count: 500) + String(repeating: "]", count: 500)
                var level = try JSONSerialization.jsonObject(with: Data(text.utf8)) as? [Any]
                var depth = 0
                while let array = level {
                    depth += 1
                    level = array.first as? [Any]
                }
                checkEqual(depth, 500)
            }
        }

        @Test func structWithAWeakFieldCrossesAChannel() async {
            await everywhere {
                for channel in [Chan<WeakHolder>(), Chan(capacity: 3), Chan(.unbounded)] {
                    let target = Locked<Sentinel?>(Sentinel {})
                    let sender = co_launch {
                        for index in 0..<40 { try channel.send(WeakHolder(target: target.value, anything: index)) }
                    }
                    let holders = try channel.receive(count: 40)
                    try sender.join()
                    checkEqual(holders.map { $0.anything as? Int }, Array(0..<40))
                    check(holders.allSatisfy { $0.target != nil })
                    target.set(nil)
                    check(holders.allSatisfy { $0.target == nil })
                }
            }
        }

        @Test func roundingModeStaysWithItsCoroutine() async {
            await on([.run]) {
                let upward = begin {
                    fesetround(FE_UPWARD)
                    defer { fesetround(FE_TONEAREST) }
                    try co_pause()
                    return fegetround()
                }
                checkEqual(fegetround(), FE_TONEAREST)
                checkEqual(try upward.finish(), FE_UPWARD)
            }
        }

        /// On x86-64 a step takes one of several paths, by what either side has in force. Every order of them must work.
        @Test func generatorAndConsumerEachKeepTheirOwnStateAtEveryStep() async {
            enum Local { @TaskLocal static var number = 0 }
            @Sendable func step<T>(_ number: Int, manner: Int, _ body: () throws -> T) throws -> T {
                fesetround(manner & 1 == 0 ? FE_TONEAREST : manner & 4 == 0 ? FE_UPWARD : FE_DOWNWARD)
                let (rounding, tally) = (fegetround(), (number &* 3, number &* 5, number &* 7, number &* 11))
                defer { fesetround(FE_TONEAREST) }
                func checked(_ local: Int) throws -> T {
                    defer { check(fegetround() == rounding && Local.number == local, "step \(number)") }
                    return try body()
                }
                let value =
                    manner & 2 == 0 ? try checked(0) : try Local.$number.withValue(number) { try checked(number) }
                checkEqual(tally.0 + tally.1 + tally.2 + tally.3, number * 26)
                return value
            }
            let body: Body = {
                var (inner, outer) = (SeededGenerator(seed: 1), SeededGenerator(seed: 2))
                let numbers = co_sequence(Int.self) { yield in
                    for number in 1... {
                        try step(number, manner: .random(in: 0..<8, using: &inner)) { try yield(number) }
                    }
                }
                for number in 1...2000 {
                    let value = try step(-number, manner: .random(in: 0..<8, using: &outer)) { try numbers.next() }
                    checkEqual(value, number)
                }
            }
            await everywhere(body)
            await outside("thread", body)
        }

        @Test func backtraceStopsAtTheBaseOfTheStack() async {
            await everywhere { check((2..<64).contains(Thread.callStackReturnAddresses.count)) }
        }

        @Test func largerStackHoldsDeeperRecursion() async {
            // 4,096 levels of 512 bytes are twice the default stack. The system call keeps each frame from being elided.
            @Sendable @inline(never) func descend(_ levels: Int) -> Int {
                withUnsafeTemporaryAllocation(of: CChar.self, capacity: 512) { frame in
                    let below = levels > 1 ? descend(levels - 1) : 0
                    return below + (gethostname(frame.baseAddress!, frame.count) == 0 ? 1 : 0)
                }
            }
            await on([.run, .pool]) {
                checkEqual(try co_async(stackSize: 32 << 20) { descend(4096) }.await(), 4096)
                checkEqual(try co_sequence(Int.self, stackSize: 32 << 20) { try yield(descend(4096)) }.next(), 4096)
            }
        }
    }
}
