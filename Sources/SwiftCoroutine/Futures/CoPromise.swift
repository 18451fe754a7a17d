/// A future that its owner completes. The first completion wins, and later ones are ignored.
///
/// Sendable for the same reason as ``CoFuture``.
public final class CoPromise<Value>: CoFuture<Value>, @unchecked Sendable {
    /// Creates a pending promise. Any code may call it.
    public override init() {}

    /// Completes it with a value. Any code may call it, and it never suspends.
    public func success(_ value: Value) {
        settle(.success(value))
    }

    /// Completes it with an error. Any code may call it, and it never suspends.
    public func fail(_ error: any Error) {
        settle(.failure(error))
    }

    /// Completes it with a result. Any code may call it, and it never suspends.
    public func complete(with result: Result<Value, any Error>) {
        settle(result)
    }

    /// Completes it with a result of any error type. Any code may call it, and it never suspends.
    public func complete<E: Error>(with result: Result<Value, E>) {
        settle(result.mapError { $0 })
    }

    /// Completes it as `future` completes. Any code may call it. Cancelling this promise leaves `future` alone.
    public func complete(with future: CoFuture<Value>) {
        future.whenComplete { (result: Result<Value, any Error>) in self.settle(result) }
    }
}
