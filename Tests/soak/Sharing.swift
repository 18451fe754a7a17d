import CoCore
import TestSupport

/// A writer is alone, and no lock is lost to a deadline or a cancellation.
@Sendable func shareLocks(_ venues: Venues) throws {
    let (mutex, lock) = (CoMutex(), CoReadWriteLock())
    let (behindMutex, behindLock) = (Locked(0), Locked(0))
    let whole = 100
    @Sendable func occupy(_ room: Locked<Int>, weight: Int) throws {
        room.add(weight)
        defer { room.add(-weight) }
        require(room.value <= whole, "someone got in beside a writer")
        if Bool.random() { try co_pause() }
    }
    try harassAndJoin(
        (0..<5).map { _ in
            co_launch(on: venues.any) {
                for _ in 0..<10 {
                    _ = try hurried { try mutex.withLock { try occupy(behindMutex, weight: whole) } }
                    _ = try hurried { try lock.withReadLock { try occupy(behindLock, weight: 1) } }
                    _ = try hurried { try lock.withWriteLock { try occupy(behindLock, weight: whole) } }
                }
            }
        })
    try mutex.withLock { try lock.withWriteLock {} }
}

/// Calls `next` under deadlines until it gives nil.
private func drainInAHurry<Element>(_ next: () throws -> Element?, into take: (Element) -> Void) throws {
    while let element = try hurried(next) ?? next() { take(element) }
}

/// A send that returned reached every subscriber that stayed, in one order, and a send that threw reached none.
@Sendable func broadcastParcels(_ venues: Venues) throws {
    let (news, sent) = (CoBroadcast<Parcel>(replay: .random(in: 0...2)), Locked<[Int]>([]))
    let listeners = [news.subscribe(), news.subscribe(capacity: 3), news.subscribe(.unbounded)].map { channel in
        co_async(on: venues.any) {
            var numbers: [Int] = []
            let batches = channel.batches(of: .random(in: 1...4), within: moment())
            try drainInAHurry(batches.next) { numbers += $0.map(\.number) }
            return numbers
        }
    }
    let visitor = co_launch(on: venues.any) {
        for _ in 0..<5 {
            let channel = news.subscribe()
            defer { channel.close() }
            _ = try hurried { channel.first { _ in true } }
        }
    }
    let senders = (0..<3).map { index in
        co_launch(on: venues.any) {
            for number in index * 30..<(index + 1) * 30 where try hurried({ try news.send(Parcel(number)) }) != nil {
                sent.append(number)
            }
        }
    }
    try harassAndJoin(senders + [visitor])
    news.close()
    let heard = try Promise.all(listeners).await()
    require(heard.allSatisfy { $0 == heard[0] }, "the subscribers disagree: \(heard)")
    require(heard[0].sorted() == sent.value.sorted(), "\(sent.value.sorted()) was sent, and \(heard[0]) heard")
    Tally.deliveries.add(heard.joined().count, ordering: .relaxed)
}

/// Under deadlines a merge gives every element, and the operators that thin a stream keep its order and its last.
@Sendable func pipeThroughOperators(_ venues: Venues) throws {
    @Sendable func source(_ numbers: Range<Int>) -> Chan<Parcel> {
        let channel = Chan<Parcel>(capacity: .random(in: 0...2))
        co_launch(on: venues.any) {
            defer { channel.close() }
            for number in numbers {
                if Int.random(in: 0..<4) == 0 { try co_delay(moment()) }
                try channel.send(Parcel(number))
            }
        }
        return channel
    }
    func numbers(from parcels: Generator<Parcel>) throws -> [Int] {
        var numbers: [Int] = []
        try drainInAHurry(parcels.next) { numbers.append($0.number) }
        return numbers
    }
    let merged = try numbers(from: Chan.merge([source(0..<20), source(20..<40)]))
    require(merged.filter { $0 < 20 } + merged.filter { $0 >= 20 } == Array(0..<40), "the merge gave \(merged)")
    for thinned in [source(0..<20).debounced(for: moment()), source(0..<20).throttled(every: moment())] {
        let kept = try numbers(from: thinned)
        require(kept.last == 19 && kept == Set(kept).sorted(), "a thinned stream gave \(kept)")
    }
}

/// Workers that fail and restart take each job once, and nothing that one launched lives on beside its successor.
@Sendable func superviseWorkers(_ venues: Venues) throws {
    struct Crash: Error {}
    let (jobs, done) = (Chan<Parcel>(.unbounded), Locked<[Int]>([]))
    for number in 0..<30 { try jobs.send(Parcel(number)) }
    jobs.close()
    let backoff = CoBackoff(initial: moment(), limit: moment(), jitter: 1)
    let workers = (0..<3).map { _ -> @Sendable () throws -> Void in
        let helpers = Locked(0)
        return {
            require(helpers.value == 0, "a helper outlived its worker")
            let helper = co_launch(on: venues.any) {
                helpers.add(1)
                defer { helpers.add(-1) }
                try co_delay(.seconds(1000))
            }
            for job in jobs {
                done.append(job.number)
                try co_retry(attempts: 2, backoff: backoff) { if Int.random(in: 0..<3) == 0 { throw Crash() } }
            }
            helper.cancel()
        }
    }
    let strategy = [CoRestartStrategy.oneForOne, .oneForAll, .restForOne].randomElement()!
    try co_supervise(strategy, restarts: 30, within: .seconds(1000), backoff: backoff, workers)
    require(done.value.sorted() == Array(0..<30), "the workers did \(done.value.sorted())")
}
