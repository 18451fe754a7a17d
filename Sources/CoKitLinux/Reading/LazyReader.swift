import Synchronization

/// A connection's own reader. It is made on first use, so that a connection without one pays nothing.
package struct LazyReader: ~Copyable, Sendable {
    private let reader: AtomicLazyReference<CoReader> = AtomicLazyReference()

    package init() {}

    /// Once there is one, it may hold the next bytes, so the connection's own reads must go through it.
    package var ifMade: CoReader? { reader.load() }

    /// `source` must not hold the connection, which holds the reader.
    package func get(source: @autoclosure () -> CoReader.Source) -> CoReader {
        reader.load() ?? reader.storeIfNil(CoReader(source: source()))
    }
}
