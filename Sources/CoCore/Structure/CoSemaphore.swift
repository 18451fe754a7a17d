import CCoCore

/// Limits how many coroutines are in a piece of code at once. Waiters are served first in, first out.
public final class CoSemaphore: Sendable {
    /// A permit is a place in the buffer.
    @usableFromInline let places: Chan<Void>

    /// Creates a semaphore. Any code may call it. A negative number of permits stops the program.
    public init(_ permits: Int) {
        guard permits >= 0 else { fatalError("CoSemaphore cannot have a negative number of permits (\(permits))") }
        places = Chan(capacity: permits)
        nameWaits(on: places.raw, send: "a semaphore's permit", receive: "")
    }

    /// Suspends the calling coroutine for a permit, and runs `body` with it. If the wait is cancelled, it has taken none.
    @inlinable
    public func withPermit<T>(_ body: () throws -> T) throws -> T {
        try places.send(())
        defer { places.tryReceive() }
        return try body()
    }
}
