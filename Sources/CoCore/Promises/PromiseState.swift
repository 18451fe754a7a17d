/// A promise's core with its value. Sendable because the core's lock guards the value, which never changes once set.
@usableFromInline
package final class PromiseState<Value>: PromiseCore, @unchecked Sendable {
    private var value: Value?

    @usableFromInline
    package override init() {}

    @discardableResult
    package func fulfill(_ value: Value) -> Bool {
        settle(nil) { self.value = .some(value) }
    }

    /// An error that `isSeen` is not reported if nobody reads it.
    @discardableResult
    package func reject(_ error: any Error, isSeen: Bool = false) -> Bool {
        settle(Failure(error: error, isSeen: isSeen))
    }

    /// Once it is settled. Reading counts as handling the error.
    package var outcome: Result<Value, any Error> {
        takeFailure().map { .failure($0.error) } ?? .success(value.unsafelyUnwrapped)
    }

    /// Settles it with how the work behind it ended. If it was settled already, an error is reported instead.
    func conclude(_ outcome: Result<Value, any Error>, wasCancelled: Bool = false, origin: Coroutine? = nil) {
        switch outcome {
        case .success(let value): fulfill(value)
        case .failure(let error):
            if error is CancellationError && (wasCancelled || isCancelled) {
                cancel()
            } else if !settle(Failure(error: error, origin: origin)) {
                Coroutine.report(error, from: origin)
            }
        }
    }

    /// Settles it with the outcome of a user's callback.
    func conclude(with callback: () throws -> Value) {
        conclude(Result { try handingOnOutside(callback) })
    }

    /// If `upstream` has failed, fails in the same way, takes over the duty to report, and returns true.
    func passOnFailure(of upstream: PromiseCore, isSeen: Bool = false) -> Bool {
        guard var failure = upstream.peekFailure() else { return false }
        failure.isSeen = failure.isSeen || isSeen
        if settle(failure) || isSeen { _ = upstream.takeFailure() }
        return true
    }

    /// Ends as `upstream`, which is settled, did.
    func mirror(_ upstream: PromiseState<Value>, isSeen: Bool = false) {
        if !passOnFailure(of: upstream, isSeen: isSeen) { fulfill(upstream.settledValue) }
    }

    /// Once it is fulfilled.
    var settledValue: Value { value.unsafelyUnwrapped }
}

/// Rejects a promise when the last closure that could have settled it is released.
/// Sendable because its state is, and it passes each value to one reader.
final class Resolver<Value>: @unchecked Sendable {
    let state: PromiseState<Value>

    init(_ state: PromiseState<Value>) {
        self.state = state
    }

    deinit {
        if state.isPending { state.reject(CoError.abandoned) }
    }
}
