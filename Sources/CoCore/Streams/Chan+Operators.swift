/// Each of these takes elements only while its consumer is in `next()`, and dates an element from when it takes it.
/// What one holds survives its consumer's deadline, and is delivered at once when the channel closes, before the error
/// if it has one. Ending the generator leaves the channel open, and puts what it holds back at the front.
extension Chan {
    /// Groups elements into arrays. A batch ends when it has `count`, or `limit` after its first element.
    ///
    /// Any code may call it. With a count below 1, the generator throws ``CoError/misuse``.
    public func batches(of count: Int, within limit: Duration) -> Generator<[Element]> {
        var batch: [Element] = []
        var start: ContinuousClock.Instant = co_now()
        return CoCore.Generator { [self] in
            guard count >= 1 else { throw CoError.misuse.because("a batch must hold at least 1, not \(count)") }
            if batch.isEmpty {
                guard let first = try receiveUnlessEnded() else { return nil }
                batch.append(first)
                start = co_now()
            }
            while batch.count < count, let next = try tryReceive() ?? receive(within: limit, of: start) {
                batch.append(next)
            }
            return exchange(&batch, with: [])
        } cleanUp: { [self] in
            giveBack(batch)
        }
    }

    /// Gives an element once `quiet` has passed with no newer one, and drops those that were overtaken.
    /// Any code may call it.
    public func debounced(for quiet: Duration) -> Generator<Element> {
        var held: Element?
        var arrival: ContinuousClock.Instant = co_now()
        return CoCore.Generator { [self] in
            while let newer = try held == nil ? receiveUnlessEnded() : receive(within: quiet, of: arrival) {
                held = .some(newer)
                arrival = co_now()
            }
            return held.take()
        } cleanUp: { [self] in
            if let held { giveBack([held]) }
        }
    }

    /// Gives the first element at once, and then the newest of each interval as that ends. After an interval with none,
    /// the next comes at once again. Any code may call it.
    public func throttled(every interval: Duration) -> Generator<Element> {
        var held: Element?
        var lastGiven: ContinuousClock.Instant?
        return CoCore.Generator { [self] in
            if let lastGiven {
                while co_now() - lastGiven < interval, let newer = try receive(within: interval, of: lastGiven) {
                    held = .some(newer)
                }
                // What came while the consumer was away. It is counted, or a fast sender could keep this going.
                for _ in 0..<count {
                    if let newer = tryReceive() { held = .some(newer) }
                }
            }
            let element: Element? = try held.take() ?? receiveUnlessEnded()
            lastGiven = co_now()
            return element
        } cleanUp: { [self] in
            if let held { giveBack([held]) }
        }
    }

    /// Gives the elements of all the channels as they come, fairly and each channel's in order, until all are closed and
    /// drained. The first error that one of them was closed with ends it. Any code may call it.
    ///
    /// With more than 64 channels it does not wait on all at once, so a `trySend` to one with no buffer may fail.
    public static func merge(_ channels: [Chan]) -> Generator<Element> {
        let merger: Merger<Element> = Merger(channels)
        return CoCore.Generator(pulling: merger.next, cleanUp: merger.stop)
    }

    /// Nil if the time is up with no element there, or if the channel is closed and drained. Its error is left for the
    /// next receive, so that what the caller holds comes first.
    private func receive(within limit: Duration, of start: ContinuousClock.Instant) throws -> Element? {
        let left: Duration = Swift.max(limit, .zero) - start.duration(to: co_now())
        return try co_select(onReceipt(throwsFailure: false) { $0 }, .after(left) { nil })
    }
}
