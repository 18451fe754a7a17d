import CoCore
import TestSupport
import Testing

/// Sends each number at that many milliseconds from now, and closes at `end`.
private func timeline(_ times: [Int], closingAt end: Int) -> Chan<Int> {
    let (channel, start) = (Chan<Int>(), co_now())
    co_launch {
        for time in times + [end] {
            try co_delay(start + .milliseconds(time) - co_now())
            if time == end { channel.close() } else { try channel.send(time) }
        }
    }
    return channel
}

/// Checks what comes out and when, first undisturbed and then with a deadline cutting every wait into pieces.
private func checkTimes<Element>(
    _ expected: [String], line: Int = #line, _ make: @escaping @Sendable () -> Generator<Element>
) async {
    for patience in [never, .microseconds(3700)] {
        await inVirtualTime {
            let (generator, start) = (make(), co_now())
            var seen: [String] = []
            while !generator.isFinished {
                do {
                    guard let element = try co_timeout(patience, generator.next) else { break }
                    seen.append("\(element) at \(Int((co_now() - start) / .milliseconds(1)))")
                } catch CoError.timedOut {}
            }
            checkEqual(seen, expected, line: line)
            check(!generator.isCancelled)
        }
    }
}

extension Contract {
    @Suite struct Streams {
        @Test func batchEndsWhenFullOrOnItsFirstElementsClockOrAtTheClose() async {
            await checkTimes(["[1, 2, 3] at 3", "[50, 65] at 70", "[80] at 85"]) {
                timeline([1, 2, 3, 50, 65, 80], closingAt: 85).batches(of: 3, within: .milliseconds(20))
            }
        }

        @Test func debounceGivesTheLastOfEachBurst() async {
            await checkTimes(["30 at 50", "60 at 80", "95 at 99"]) {
                timeline([1, 15, 30, 60, 90, 95], closingAt: 99).debounced(for: .milliseconds(20))
            }
        }

        @Test func throttleGivesTheFirstAtOnceAndThenTheNewestOfEachInterval() async {
            await checkTimes(["1 at 1", "15 at 21", "30 at 41", "70 at 70", "75 at 80"]) {
                timeline([1, 5, 15, 30, 70, 75], closingAt: 80).throttled(every: .milliseconds(20))
            }
        }

        @Test func throttleGivesAConsumerThatWasAwayTheNewest() async {
            await inVirtualTime {
                let throttled = channel(holding: [1, 2, 3]).throttled(every: soon)
                checkEqual(try throttled.next(), 1)
                try co_delay(.seconds(1))
                checkEqual(try throttled.next(), 3)
            }
        }

        @Test func mergeEndsWithItsLastChannel() async {
            await checkTimes(["1 at 1", "5 at 5", "9 at 9", "30 at 30"]) {
                Chan.merge([
                    timeline([], closingAt: 2), timeline([1, 9], closingAt: 10), timeline([5, 30], closingAt: 31),
                ])
            }
            await checkTimes([]) { Chan<Int>.merge([]) }
        }

        @Test func nilIsAnElementLikeAnyOther() async {
            await inVirtualTime {
                func source() -> Chan<Int?> {
                    let source = Chan<Int?>(.unbounded)
                    for element in [nil, 1, nil] { source.trySend(element) }
                    source.close()
                    return source
                }
                checkEqual(Array(source().batches(of: 2, within: never)), [[nil, 1], [nil]])
                checkEqual(Array(source().debounced(for: never)), [nil])
                checkEqual(Array(source().throttled(every: never)), [nil, nil])
                checkEqual(Array(Chan.merge([source()])), [nil, 1, nil])
            }
        }

        @Test func ticksDoNotDriftAndSkipWhatWasMissed() async {
            await inVirtualTime {
                let (ticks, start) = (co_ticks(every: .seconds(10)), co_now())
                for (work, due) in [(0, 10), (3, 20), (25, 50), (10, 60), (0, 70)] {
                    try co_delay(.seconds(work))
                    checkEqual([try ticks.next(), co_now()], [start + .seconds(due), start + .seconds(due)])
                }
                checkThrows(CoError.timedOut) { try co_timeout(.seconds(9)) { try ticks.next() } }
                try co_delay(.seconds(2))
                checkEqual(try ticks.next(), start + .seconds(80))
            }
        }

        @Test func emptyBatchOrPeriodIsMisuse() async {
            await inVirtualTime {
                checkThrows(CoError.misuse) { try Chan<Int>().batches(of: 0, within: soon).next() }
                checkThrows(CoError.misuse) { try co_ticks(every: .zero).next() }
            }
        }

        @Test func operatorThatIsReleasedPutsBackWhatItHolds() async {
            await everywhere {
                let jobs = channel(holding: [1, 2, 3, 4, 5])
                let writer = begin { jobs.batches(of: 3, within: never).map { $0 } }
                try waitUntil { jobs.count == 0 }
                writer.cancel()
                checkEqual(try writer.finish(), [[1, 2, 3]])
                try jobs.send(6)
                checkEqual(drain(jobs), [4, 5, 6])
                for debounces in [true, false] {
                    for job in 1...2 { try jobs.send(job) }
                    let consumer = begin {
                        Array(debounces ? jobs.debounced(for: never) : jobs.throttled(every: never))
                    }
                    try waitUntil { jobs.count == 0 }
                    consumer.cancel()
                    try consumer.finish()
                    checkEqual(drain(jobs), [2])
                }
            }
        }

        @Test func mergeOfManyChannelsIsFairAndTakesNothingAhead() async {
            await everywhere {
                let full = (0..<80).map { channel(holding: Array(repeating: $0, count: 50)) }
                let taken = try Chan.merge(full).take(1500)
                checkEqual(Set(taken).count, 80)
                checkEqual(full.reduce(0) { $0 + $1.count }, 2500)

                let direct = (0..<300).map { _ in Chan<Int>() }
                co_launch {
                    for (number, channel) in direct.enumerated().reversed() {
                        try number % 2 == 0 ? channel.send(number) : co_select(channel.onSend(number) {})
                        channel.close()
                    }
                }
                checkEqual(Array(Chan.merge(direct)), (0..<300).reversed())
            }
        }
    }
}
