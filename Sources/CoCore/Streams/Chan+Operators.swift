/// Each of these takes elements only while its consumer is in `next()`, and dates an element from when it takes it.
/// What one holds survives its consumer's deadline, and is delivered at once when the channel closes. Ending the
/// generator leaves the channel open.
extension Chan {
    /// Groups elements into arrays. A batch ends when it has `count`, or `limit` after its first element.
    ///
    /// Any code may call it. With a count below 1, the generator throws ``CoError/misuse``.
    public func batches(of count: Int, within limit: Duration) -> Generator<[Element]> {
        var batch: [Element] = []
        var start: ContinuousClock.Instant = co_now()
        return CoCore.Generator(pulling: { [self] in
            guard count >= 1 else { throw CoError.misuse.because("a batch must hold at least 1, not \(count)") }
            if batch.isEmpty {
                guard let first = try receiveUnlessClosed() else { return nil }
                batch.append(first)
                start = co_now()
            }
            while batch.count < count, let next = try tryReceive() ?? receive(within: limit, of: start) {
                batch.append(next)
            }
            return exchange(&batch, with: [])
        })
    }

    /// Gives an element once `quiet` has passed with no newer one, and drops those that were overtaken.
    /// Any code may call it.
    public func debounced(for quiet: Duration) -> Generator<Element> {
        var held: Element?
        var arrival: ContinuousClock.Instant = co_now()
        return CoCore.Generator(pulling: { [self] in
            while let newer = try held == nil ? receiveUnlessClosed() : receive(within: quiet, of: arrival) {
                held = .some(newer)
                arrival = co_now()
            }
            return held.take()
        })
    }

    /// Gives the first element at once, and then the newest of each interval as that ends. After an interval with none,
    /// the next comes at once again. Any code may call it.
    public func throttled(every interval: Duration) -> Generator<Element> {
        var held: Element?
        var lastGiven: ContinuousClock.Instant?
        return CoCore.Generator(pulling: { [self] in
            if let lastGiven {
                while co_now() - lastGiven < interval, let newer = try receive(within: interval, of: lastGiven) {
                    held = .some(newer)
                }
                // What came while the consumer was away. It is counted, or a fast sender could keep this going.
                for _ in 0..<count {
                    if let newer = tryReceive() { held = .some(newer) }
                }
            }
            let element: Element? = try held.take() ?? receiveUnlessClosed()
            lastGiven = co_now()
            return element
        })
    }

    /// Gives the elements of all the channels as they come, fairly and each channel's in order, until all are closed and
    /// drained. Any code may call it.
    public static func merge(_ channels: [Chan]) -> Generator<Element> {
        typealias Arrival = (source: Int, element: Element?)
        var sources: [Int] = Array(channels.indices)
        var cases: [SelectCase<Arrival>] = sources.map { source in channels[source].onReceive { (source, $0) } }
        return CoCore.Generator(pulling: {
            while !cases.isEmpty {
                let arrival: Arrival = try co_select(cases)
                if let element = arrival.element { return element }
                guard let place = sources.firstIndex(of: arrival.source) else { continue }
                sources.remove(at: place)
                cases.remove(at: place)
            }
            return nil
        })
    }

    private func receiveUnlessClosed() throws -> Element? {
        do {
            return try receive()
        } catch CoError.closed {
            return nil
        }
    }

    /// Nil if the time is up with no element there, or if the channel is closed and drained.
    private func receive(within limit: Duration, of start: ContinuousClock.Instant) throws -> Element? {
        let left: Duration = Swift.max(limit, .zero) - start.duration(to: co_now())
        return try co_select(onReceive { $0 }, .after(left) { nil })
    }
}
