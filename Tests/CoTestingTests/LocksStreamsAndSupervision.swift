import CoTesting
import TestSupport
import Testing

/// Whether `body` ended before a deadline that is close enough to its waits to land on either side of them.
private func inTime(_ body: () throws -> Void) throws -> Bool {
    do {
        try co_timeout(.milliseconds(10), body)
        return true
    } catch CoError.timedOut {
        return false
    }
}

private func together(_ count: Int, _ body: @escaping @Sendable (Int) throws -> Void) throws {
    try co_group { group in
        for index in 0..<count { try group.launch { try body(index) } }
    }
}

/// Sends the numbers 10 ms apart, and closes.
private func trickle(_ numbers: Range<Int>) -> Chan<Int> {
    let channel = Chan<Int>()
    co_launch {
        for number in numbers {
            try co_delay(.milliseconds(10))
            try channel.send(number)
        }
        channel.close()
    }
    return channel
}

private func drainUnderDeadlines<Element>(_ generator: Generator<Element>) throws -> [Element] {
    var elements: [Element] = []
    while !generator.isFinished {
        _ = try inTime { if let element = try generator.next() { elements.append(element) } }
    }
    return elements
}

/// Each test also checks that the schedules did differ, in the way that it is about.
@Suite struct LocksStreamsAndSupervision {
    @Test func mutexLosesNoUpdateAndNoTurn() async throws {
        let counts = try await outcomes {
            let (mutex, total, entries) = (CoMutex(), Locked(0), Locked(0))
            try together(3) { _ in
                _ = try inTime {
                    try mutex.withLock {
                        let seen = total.value
                        entries.add(1)
                        try co_shield { try co_delay(.milliseconds(10)) }
                        total.set(seen + 1)
                    }
                }
            }
            try mutex.withLock { #expect(total.value == entries.value) }
            return total.value
        }
        #expect(counts.count > 1)
    }

    @Test func cycleThroughAnAskIsRefusedWhicheverWaitClosesIt() async throws {
        let counts = try await outcomes {
            let (mutex, refusals) = (CoMutex(), Locked(0))
            @Sendable func counting(_ wait: () throws -> Void) {
                do { try wait() } catch { refusals.add(CoError.deadlock ~= error ? 1 : 100) }
            }
            let locker = co_actor(of: Bool.self) { mailbox in
                for message in mailbox {
                    if message.value { counting { try mutex.withLock {} } }
                    message.complete(())
                }
            }
            try mutex.withLock {
                try locker.tell(true)
                counting { try locker.ask(false) }
            }
            locker.close()
            try locker.join()
            return refusals.value
        }
        #expect(counts == [1])
    }

    @Test func readersShareButNeverMeetAWriter() async throws {
        let crowds = try await outcomes {
            let (lock, inside, most) = (CoReadWriteLock(), Locked(0), Locked(0))
            @Sendable func stay(weight: Int) throws {
                inside.add(weight)
                defer { inside.add(-weight) }
                #expect(inside.value <= 10)
                if weight == 1 { most.set(max(most.value, inside.value)) }
                try co_delay(.milliseconds(5))
            }
            try together(4) { index in
                _ = try inTime {
                    try index < 2
                        ? lock.withReadLock { try stay(weight: 1) } : lock.withWriteLock { try stay(weight: 10) }
                }
            }
            return try lock.withWriteLock { most.value }
        }
        #expect(crowds.isSuperset(of: [1, 2]))
    }

    @Test func waitQueueMissesNoWake() async throws {
        let waits = try await outcomes {
            let queue = CoWaitQueue()
            co_launch {
                try co_checkCancellation()
                queue.add(1)
                try co_checkCancellation()
                queue.wakeAll()
            }
            return try queue.wait(ifEqual: 0)
        }
        #expect(waits == [true, false])
    }

    @Test func broadcastReachesAllInOneOrderOrNobody() async throws {
        let orders = try await outcomes {
            let (news, sent) = (CoBroadcast<Int>(), Locked<[Int]>([]))
            let listeners = [news.subscribe(), news.subscribe(capacity: 1), news.subscribe(.unbounded)].map { channel in
                co_async {
                    try channel.map { number in
                        try co_delay(.milliseconds(5))
                        return number
                    }
                }
            }
            try together(3) { number in
                if try inTime({ try news.send(number) }) { sent.append(number) }
            }
            news.close()
            let heard = try Promise.all(listeners).await()
            #expect(Set(heard).count == 1 && heard[0].sorted() == sent.value.sorted())
            return heard[0]
        }
        #expect(Set(orders.map(\.count)).isSuperset(of: [2, 3]) && orders.count > 2)
    }

    @Test func batchesAndMergesLoseNothingToDeadlines() async throws {
        let cuts = try await outcomes {
            try drainUnderDeadlines(trickle(0..<4).batches(of: 3, within: .milliseconds(10)))
        }
        #expect(cuts.count > 1 && cuts.allSatisfy { Array($0.joined()) == [0, 1, 2, 3] })
        let merges = try await outcomes { try drainUnderDeadlines(Chan.merge([trickle(0..<2), trickle(2..<4)])) }
        #expect(merges.count > 1 && merges.allSatisfy { $0.filter { $0 < 2 } + $0.filter { $0 >= 2 } == [0, 1, 2, 3] })
    }

    @Test(arguments: [false, true]) func thinnedStreamKeepsItsOrderAndItsLast(debounces: Bool) async throws {
        let streams = try await outcomes {
            let source = trickle(0..<4)
            return try drainUnderDeadlines(
                debounces ? source.debounced(for: .milliseconds(10)) : source.throttled(every: .milliseconds(20)))
        }
        #expect(streams.count > 1 && streams.allSatisfy { $0.last == 3 && $0 == Set($0).sorted() })
    }

    @Test func ticksStayOnTheirGridAndAreNeverEarly() async throws {
        try await explore {
            let ticks = co_ticks(every: .milliseconds(10))
            var seen: [ContinuousClock.Instant] = []
            while seen.count < 4 {
                _ = try inTime { seen.append(try #require(try ticks.next())) }
                #expect(seen.allSatisfy { $0 <= co_now() })
            }
            let gaps = zip(seen.dropFirst(), seen).map { ($0 - $1) / .milliseconds(10) }
            #expect(gaps.allSatisfy { $0 >= 1 && $0 == $0.rounded() })
        }
    }

    @Test func retryEndsWithItsCallersDeadline() async throws {
        let counts = try await outcomes {
            var calls = 0
            let succeeded = try inTime {
                try co_retry(attempts: 5, backoff: CoBackoff(initial: .milliseconds(10), limit: .seconds(1))) {
                    calls += 1
                    if calls < 2 { throw Boom() }
                }
            }
            #expect(succeeded == (calls == 2))
            return calls
        }
        #expect(counts == [1, 2])
    }

    @Test(arguments: [CoRestartStrategy.oneForOne, .oneForAll, .restForOne])
    func restartedChildNeverMeetsWhatItLaunchedBefore(strategy: CoRestartStrategy) async throws {
        try await explore {
            let starts = [Locked(0), Locked(0)]
            let children = starts.map { starts -> @Sendable () throws -> Void in
                let helpers = Locked(0)
                return {
                    #expect(helpers.value == 0)
                    starts.add(1)
                    co_launch {
                        helpers.add(1)
                        defer { helpers.add(-1) }
                        try co_shield { try co_delay(.milliseconds(10)) }
                    }
                    try co_pause()
                    if starts.value == 1 { throw Boom() }
                }
            }
            try co_supervise(strategy, restarts: 2, within: .seconds(1), children)
            #expect(starts.allSatisfy { $0.value >= 2 })
        }
    }

    @Test func groupThrowsAMembersFailureWhoeverIsAwaited() async throws {
        try await explore {
            #expect(throws: Boom.self) {
                try co_group { group in
                    let stuck = try group.async { try Chan<Int>().receive() }
                    let failing = try group.async { () -> Int in throw Boom() }
                    return try stuck.await() + failing.await()
                }
            }
        }
    }

    @Test func askGetsItsOwnReplyOrTimesOut() async throws {
        let answered = try await outcomes {
            let actor = co_actor(of: Int.self, reply: Int.self, capacity: 1) { mailbox in
                for message in mailbox {
                    try co_delay(.milliseconds(5))
                    message.complete(message.value)
                }
            }
            let count = Locked(0)
            try together(3) { number in
                var reply: Int?
                if try inTime({ reply = try actor.ask(number) }) { count.add(1) }
                #expect(reply == nil || reply == number)
            }
            actor.close()
            try actor.termination.await()
            return count.value
        }
        #expect(answered.count > 1)
    }
}
