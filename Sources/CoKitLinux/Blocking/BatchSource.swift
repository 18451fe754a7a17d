/// Makes a generator's elements a batch at a time, so that handing the work over is paid for once a batch.
protocol BatchSource: AnyObject {
    associatedtype Element

    /// Appends the next elements, and returns false after the last. May block. Calls never overlap.
    func read(into batch: inout [Element]) throws -> Bool
}

extension Generator {
    /// Yields what a source reads. Elements read before an error are yielded before it is thrown.
    ///
    /// `awaitInput` runs in the consumer, once before each read, for a source whose input has to be waited for.
    static func reading<Source: BatchSource>(
        awaitInput: @escaping () throws -> Void = {}, from open: @escaping () throws -> Source
    ) -> Generator<Element> where Source.Element == Element {
        Self(pullingBatches: Batches(open: open, awaitInput: awaitInput).next)
    }
}

/// How far the reading of a source has got. A call that is cancelled leaves this as the next call needs it.
private final class Batches<Source: BatchSource> {
    private typealias Batch = (source: Source, elements: [Source.Element], hasMore: Result<Bool, any Error>)

    private let open: () throws -> Source
    private let awaitInput: () throws -> Void
    private let reading: BlockingStep<Batch> = BlockingStep()
    private var source: Source?
    private var hasInput: Bool = false
    private var hasMore: Result<Bool, any Error> = .success(true)

    init(open: @escaping () throws -> Source, awaitInput: @escaping () throws -> Void) {
        self.open = open
        self.awaitInput = awaitInput
    }

    func next() throws -> [Source.Element]? {
        guard try hasMore.get() else { return nil }
        if !hasInput { try awaitInput() }
        hasInput = true
        // The running step holds the source too, so cancelling never closes a descriptor under a `read` in progress.
        let batch: Batch = try reading.run { [opened = source, open] in
            let source: Source = try opened ?? open()
            var elements: [Source.Element] = []
            let hasMore: Result<Bool, any Error> = Result { try source.read(into: &elements) }
            return (source, elements, hasMore)
        }
        (source, hasInput, hasMore) = (batch.source, false, batch.hasMore)
        return batch.elements
    }
}
