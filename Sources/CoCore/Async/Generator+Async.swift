import CCoCore

extension Generator {
    /// The values, for async code. Each is pulled by `co_enter` when it is asked for, so the body may wait, and its error
    /// is thrown. Leaving the loop cancels the generator.
    public var values: some AsyncSequence<Element, any Error> { GeneratorValues(generator: self) }
}

private struct GeneratorValues<Element>: AsyncSequence {
    final class AsyncIterator: AsyncIteratorProtocol {
        private let generator: Generator<Element>

        init(_ generator: Generator<Element>) {
            self.generator = generator
        }

        deinit {
            generator.cancel()
            // `cancel` unwinds only on the thread of the last step, since anyone may call it. This is the one consumer.
            if case .local(let core) = generator.steps { core.unwind() }
        }

        func next() async throws -> Element? {
            try await next(isolation: nil)
        }

        func next(isolation actor: isolated (any Actor)?) async throws -> Element? {
            var element: Element?
            try await enter(file: #fileID, line: #line, isolation: actor) { element = try generator.next() }
            return element
        }
    }

    let generator: Generator<Element>

    func makeAsyncIterator() -> AsyncIterator {
        AsyncIterator(generator)
    }
}
