/// Makes a generator's elements a batch at a time, so that a trip to the blocking pool is paid for once a batch.
protocol BatchSource: AnyObject {
    associatedtype Element

    /// Appends the next elements, and returns false after the last. May block. Calls never overlap.
    func read(into batch: inout [Element]) throws -> Bool
}

extension Generator {
    /// Yields what a source reads. Elements read before an error are yielded before it is thrown.
    ///
    /// The running step holds the source too, so cancelling never closes a descriptor under a `read` in progress.
    static func reading<Source: BatchSource>(from open: @escaping () throws -> Source) -> Generator<Element>
    where Source.Element == Element {
        co_sequence(Element.self) { (yield: Yield<Element>) in
            let source: Source = try performBlockingStep(open)
            while true {
                let step: (batch: [Element], hasMore: Result<Bool, any Error>) = try performBlockingStep {
                    var batch: [Element] = []
                    let hasMore: Result<Bool, any Error> = Result { try source.read(into: &batch) }
                    return (batch, hasMore)
                }
                for element: Element in step.batch { try yield(element) }
                guard try step.hasMore.get() else { return }
            }
        }
    }
}
