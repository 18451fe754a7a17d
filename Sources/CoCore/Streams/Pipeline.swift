import CCoCore

extension Sequence where Element: Sendable {
    /// `co_map` as a stream: transforms each element in a coroutine of its own, and gives the results in order.
    ///
    /// It takes at most `limit` elements ahead of its consumer, so the source may be endless. A source that has to wait
    /// does so beside the consumer and holds back no result, except under `co_enter`. An error, of the source or of a transform, is thrown in its
    /// place in the order. That cancels the rest and waits for them, as does cancelling or releasing the generator,
    /// which leaving a loop does unless you have kept it. Any code may call it. With a
    /// limit below 1, the generator throws ``CoError/misuse``.
    public func co_pipeline<T: Sendable>(
        limit: Int, file: StaticString = #fileID, line: UInt = #line,
        _ transform: @escaping @Sendable (Element) throws -> T
    ) -> CoCore.Generator<T> {
        co_sequence(T.self, file: file, line: line) { yield in
            guard limit >= 1 else { throw CoError.misuse.because("a limit must be at least 1, but is \(limit)") }
            try Coroutine.withDescendants(onSuccess: .goOn) {
                let launch: Launch = Launch(file: file, line: line)
                try Pipeline(makeIterator(), limit: limit) { element in
                    launch.promise(on: nil) { try transform(element) }
                }.run(yield)
            }
        }
    }
}

private final class Pipeline<Source: IteratorProtocol, Output: Sendable> {
    /// It belongs to `pull` while there is one.
    private var source: Source
    private var pull: Promise<Source.Element?>?
    private var isSourceOpen: Bool = true
    /// The results that are owed, in order.
    private let window: Chan<Promise<Output>> = Chan(.unbounded)
    private var oldest: Promise<Output>?
    private var room: Int
    private let start: (Source.Element) -> Promise<Output>

    init(_ source: Source, limit: Int, start: @escaping (Source.Element) -> Promise<Output>) {
        self.source = source
        self.start = start
        room = limit
    }

    func run(_ yield: Yield<Output>) throws {
        while true {
            fill()
            if oldest == nil { oldest = window.tryReceive() }
            guard let oldest else {
                guard let pull else { return }
                try pull.state.wait()
                continue
            }
            let output: Output? =
                if let pull { try co_select(pull.onResult { _ in nil }, oldest.onResult { try $0.get() }) } else {
                    try oldest.await()
                }
            guard let output else { continue }
            self.oldest = nil
            room += 1
            try yield(output)
        }
    }

    /// A pull is a coroutine that starts at once, so a source that does not wait never runs beside the consumer. Under
    /// `co_enter` a coroutine would leave the consumer's actor, so there it is a plain call.
    private func startPull() -> Promise<Source.Element?> {
        guard cco_scheduler_current() == nil else {
            return Launch(timing: .atOnce).promise(on: nil) { self.source.next() }
        }
        let pull: Promise<Source.Element?> = Promise()
        pull.state.conclude(Result { try handingOn { source.next() } }, wasCancelled: co_isCancelled())
        return pull
    }

    private func fill() {
        while isSourceOpen && room > 0 {
            if pull == nil { pull = startPull() }
            guard let outcome = pull?.result else { return }
            pull = nil
            switch outcome {
            case .success(let element?):
                room -= 1
                window.trySend(start(element))
            case .success(nil): isSourceOpen = false
            case .failure(let error):
                isSourceOpen = false
                let failure: Promise<Output> = Promise()
                failure.state.reject(error, isSeen: error is CancellationError)
                window.trySend(failure)
            }
        }
    }
}
