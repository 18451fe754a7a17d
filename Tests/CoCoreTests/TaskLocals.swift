import CoCore
import Dispatch
import TestSupport
import Testing

enum Bound {
    @TaskLocal static var label = "none"
    @TaskLocal static var number = 0
    @TaskLocal static var wide = SIMD4<Double>.zero
    @TaskLocal static var sentinel: Sentinel?
}

private actor Lingering {
    let log: Log

    init(_ log: Log) { self.log = log }

    isolated deinit {
        do {
            try co_delay(.milliseconds(5))
            log.append("waited")
        } catch {
            log.append(CoError.misuse ~= error ? "refused" : "\(error)")
        }
        preconditionIsolated()
    }
}

private actor Host {
    func runGeneratorAndCoroutines() throws -> [Int] {
        let generator = co_sequence(Int.self) { yield in
            for number in 1...2 {
                self.preconditionIsolated()
                try yield(number)
            }
        }
        let first = try generator.next()
        return try co_simulate {
            try co_delay(1)
            self.preconditionIsolated()
            return [first, try generator.next()].compactMap { $0 }
        }
    }
}

extension Contract {
    @Suite struct TaskLocals {
        @Test func everyWayToStartCodeInheritsThem() async {
            await everywhere {
                try Bound.$label.withValue("outer") {
                    try Bound.$wide.withValue([1, 2, 3, 4]) {
                        try Bound.$label.withValue("inner") {
                            @Sendable func read() -> String { "\(Bound.label) \(Bound.wide.sum()) \(Bound.number)" }
                            let actor = co_actor(of: Int.self, reply: String.self) { mailbox in
                                for message in mailbox { message.complete(read()) }
                            }
                            let seen = Log([])
                            try co_launch { seen.append(read()) }.join()
                            try co_group { try $0.launch { seen.append(read()) } }
                            seen.append(try co_async(on: DispatchQueue.global()) { read() }.await())
                            seen.append(try co_async { try co_async { read() }.await() }.await())
                            seen.append(try [1].co_map(on: CoPool.shared) { _ in read() }[0])
                            seen.append(try actor.ask(1))
                            seen.append(try co_sequence(String.self) { try $0(read()) }.next() ?? "")
                            seen.append(try co_run { read() })
                            seen.append(try co_task { read() }.await())
                            seen.append(try co_blocking { read() }.await())
                            try co_launch_now { seen.append(read()) }.join()
                            try co_launch(in: CoScope.global) { seen.append(read()) }.join()
                            seen.append(try co_group { try $0.async { read() }.await() })
                            seen.append(try co_run(on: CoPool.shared) { read() })
                            seen.append(try co_await { try await co_enter { try co_async { read() }.await() } })
                            seen.append(try co_await { try await co_task { read() }.value })
                            seen.append(try co_await { try await co_blocking { read() }.value })
                            checkEqual(seen.value, Array(repeating: "inner 10.0 0", count: 17))
                        }
                    }
                }
            }
        }

        @Test func theyPassFromATaskAndFromItsChildTasks() async {
            await inTask {
                try await Bound.$label.withValue("task") {
                    checkEqual(try co_simulate { try co_async { Bound.label }.await() }, "task")
                    checkEqual(try co_simulate { try co_blocking { Bound.label }.await() }, "task")
                    try await withThrowingTaskGroup { group in
                        group.addTask {
                            let child = Bound.$number.withValue(7) { co_async { "\(Bound.label) \(Bound.number)" } }
                            checkEqual(try await child.value, "task 7")
                        }
                        try await group.waitForAll()
                    }
                }
            }
        }

        @Test func childKeepsThemAfterItsParentsBindingEndsAndThenReleasesThem() async {
            await everywhere {
                let gate = Promise<Void>()
                let released = Promise<Void>()
                let (child, generator) = Bound.$sentinel.withValue(Sentinel { released.fulfill(()) }) {
                    let child = co_async {
                        try gate.await()
                        try Bound.$number.withValue(1) { try co_pause() }
                        return try co_async { Bound.sentinel != nil && Bound.number == 0 }.await()
                    }
                    co_launch {}.cancel()
                    _ = co_sequence(Int.self) { _ in }
                    return (child, co_sequence(Bool.self) { try $0(Bound.sentinel != nil) })
                }
                gate.fulfill(())
                check(try child.await())
                check(released.isPending)
                checkEqual(Array(generator), [true])
                try released.await()
            }
        }

        @Test func blockingThreadForgetsThem() async {
            await inRealTime {
                for _ in 0..<20 {
                    _ = try Bound.$number.withValue(1) { try co_blocking { Bound.number }.await() }
                    checkEqual(try co_blocking { Bound.number }.await(), 0)
                }
            }
        }

        @Test func failedExpectationInACoroutineBelongsToItsTest() async {
            await inTask {
                let fail: Body = { #expect(Bool(false)) }
                withKnownIssue { try? co_simulate(fail) }
                withKnownIssue { try? Venue.run.run(fail) }
                withKnownIssue { try? Venue.run.run { try co_await { try fail() } } }
                let child = { co_async(on: CoPool.shared) { try co_async { try fail() }.await() } }
                await withKnownIssue { try? await child().value }
            }
        }

        @Test func isolatedDeinitsThatWaitDoNotConfuseTheRuntime() async {
            await on([.run, .simulation]) {
                let log = Log([])
                for scheduler in [CoPool(threads: 1), nil, CoPool(threads: 2), CoPool.restless(threads: 2)] {
                    _ = try (0..<200).co_map(on: scheduler) { _ in _ = Lingering(log) }
                }
                checkEqual(log.value, Array(repeating: "waited", count: 800))
            }
        }

        @Test func isolatedDeinitCannotWaitWhereItCouldChangeThreads() async {
            await on([.serialQueue, .globalQueue, .inline]) {
                let log = Log([])
                _ = Lingering(log)
                checkEqual(log.value, ["refused"])
            }
        }

        @Test func codeThatAnActorRunsOnAnotherStackIsStillIsolatedToIt() async {
            await inTask { checkEqual(try await Host().runGeneratorAndCoroutines(), [1, 2]) }
        }
    }
}
