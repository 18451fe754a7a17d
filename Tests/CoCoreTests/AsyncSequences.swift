import CoCore
import TestSupport
import Testing

private func counting(_ log: Log) -> Generator<Int> {
    co_sequence(Int.self) { yield in
        defer { log.append("ended") }
        for number in 1... {
            try co_delay(soon)
            log.append("made \(number)")
            try yield(number)
        }
    }
}

extension Contract {
    @Suite struct AsyncSequences {
        @Test func valuesReadNothingAheadAndLeavingTheLoopEndsTheGenerator() async {
            await inTask {
                let log = Log([])
                let generator = counting(log)
                let values = generator.values
                checkEqual(log.value, [])
                for try await number in values {
                    try await Task.sleep(for: soon)
                    if number == 2 { break }
                }
                checkEqual(log.value, ["made 1", "made 2", "ended"])
                check(generator.isFinished)
            }
        }

        @Test func valuesThrowTheBodysErrorAndTheTasksCancellation() async {
            await inTask {
                await #expect(throws: Boom()) {
                    for try await _ in co_sequence(Int.self, { _ in throw Boom() }).values {}
                }
                let started = Promise<Void>()
                let task = Task {
                    let stuck = co_sequence(Int.self) { _ in
                        started.fulfill(())
                        try waitForever()
                    }
                    for try await _ in stuck.values {}
                }
                try await started.value
                task.cancel()
                await #expect(throws: CancellationError.self) { try await task.value }
            }
        }

        @Test func elementsReadNothingAheadThroughBothKindsOfSequence() async {
            await everywhere {
                let log = Log([])
                for number in counting(log).values.co_elements where number == 2 { break }
                checkEqual(log.value, ["made 1", "made 2", "ended"])
            }
        }

        @Test func leavingTheLoopLeavesTheRestInAStream() async {
            await everywhere {
                let (stream, producer) = AsyncStream<Int>.makeStream()
                for number in 1...3 { producer.yield(number) }
                checkEqual(stream.co_elements.first { _ in true }, 1)
                producer.yield(4)
                producer.finish()
                checkEqual(Array(stream.co_elements), [2, 3, 4])
            }
        }

        @Test func deadlinesAroundNextLoseNoElement() async {
            await everywhere {
                let (stream, producer) = AsyncStream<Int>.makeStream()
                let numbers = stream.co_elements
                for number in 1...3 {
                    for _ in 0..<2 { checkThrows(CoError.timedOut) { try co_timeout(soon, numbers.next) } }
                    producer.yield(number)
                    checkEqual(try numbers.next(), number)
                }
                producer.finish()
                checkEqual(try numbers.next(), nil)
            }
        }

        @Test func releasingTheElementsDuringAReadEndsThatRead() async {
            await everywhere {
                let (started, ended) = (Promise<Void>(), Locked(false))
                let stream = AsyncStream<Int> {
                    started.fulfill(())
                    try? await Task.sleep(for: never)
                    ended.set(true)
                    return nil
                }
                let consumer = begin { Array(stream.co_elements) }
                try started.await()
                consumer.cancel()
                _ = try consumer.finish()
                check(ended.value)
            }
        }

        @Test func elementsOutliveTheRunThatBeganToReadThem() async {
            await outside {
                let numbers = AsyncStream<Int> { producer in
                    for number in 1...3 { producer.yield(number) }
                    producer.finish()
                }.co_elements
                checkThrows(CoError.outsideCoroutine) { try numbers.next() }
                for expected in [1, 2, 3, nil] { checkEqual(try co_run { try numbers.next() }, expected) }
            }
        }

        @Test func deadlineOrErrorIsNotTakenForTheEndOfTheElements() async {
            await everywhere {
                let (silent, producer) = AsyncStream<Int>.makeStream()
                checkThrows(CoError.timedOut) { try co_timeout(soon) { Array(silent.co_elements) } }
                producer.finish()
                checkEqual(Array(silent.co_elements), [])
                let failing = AsyncThrowingStream<Int, any Error> {
                    $0.yield(1)
                    $0.finish(throwing: Boom())
                }.co_elements
                checkEqual(try failing.next(), 1)
                checkThrows(Boom()) { try failing.next() }
            }
        }

        @Test func deadlineAroundAWholeLoopLeavesTheStreamToTheNext() async {
            await everywhere {
                let (stream, producer) = AsyncThrowingStream<String, any Error>.makeStream()
                var seen: [String] = []
                for word in ["a", "b"] {
                    checkThrows(CoError.timedOut) {
                        try co_timeout(soon) { for word in stream.co_elements { seen += [word] } }
                    }
                    producer.yield(word)
                }
                producer.finish()
                checkEqual(seen + Array(stream.co_elements), ["a", "b"])
            }
        }

        @Test func readThatADeadlineLeftBehindDoesNotKeepItsStreamAlive() async {
            await everywhere {
                let terminated = Promise<Void>()
                do {
                    let stream = AsyncStream<Int> { $0.onTermination = { _ in terminated.fulfill(()) } }
                    checkThrows(CoError.timedOut) { try co_timeout(soon) { Array(stream.co_elements) } }
                    withExtendedLifetime(stream) { check(terminated.isPending) }
                }
                try terminated.await()
                try waitUntil { !Coroutine.dump().contains("\"co_elements\"") }
            }
        }
    }
}
