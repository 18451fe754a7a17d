import CCoCore

/// Holds a promise's optional value. Were that a `Value?` of the class below, each release of a promise would have the
/// runtime look its type up. Sendable because the core's lock guards the value, which never changes once set.
@usableFromInline
package class PromiseStorage<Stored>: PromiseCore, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) final var value: Stored

    @inlinable
    init(_ value: Stored) {
        self.value = value
        super.init()
    }
}

/// A promise's core with its value.
@usableFromInline
package class PromiseState<Value>: PromiseStorage<Value?>, @unchecked Sendable {
    /// The producer's code, until that starts. Waiting here saves it an allocation.
    @usableFromInline @exclusivity(unchecked) final var work: (() throws -> Value)?

    @inlinable
    package init(work: consuming (() throws -> Value)? = nil) {
        self.work = work
        super.init(nil)
    }

    @inlinable @discardableResult
    package final func fulfill(_ value: Value) -> Bool {
        succeed { self.value = .some(value) }
    }

    /// The body of the coroutine that is its producer.
    @inlinable @inline(__always)
    final func produce(in coroutine: OpaquePointer, after status: cco_status) {
        let work: () throws -> Value = work.take().unsafelyUnwrapped
        defer { withExtendedLifetime(work) {} }  // A `deinit` of what it holds might cancel the promise first.
        do {
            try status.check()
            fulfill(try handingOn(work))
        } catch {
            conclude(throwing: error, in: coroutine)
        }
    }

    /// Waits until it is settled. Reading counts as handling the error.
    @inlinable @inline(__always)
    final func awaitValue() throws -> Value {
        try wait()
        if hasFailed { throw takeError() }
        return settledValue
    }

    /// The same, and tells `co_getError`.
    @inlinable @inline(__always)
    final func awaitAndNote() throws -> Value {
        try noteAwait { try awaitValue() }
    }

    /// Once it is settled. Reading counts as handling the error.
    @inlinable
    package final var outcome: Result<Value, any Error> {
        hasFailed ? .failure(takeError()) : .success(settledValue)
    }

    /// Settles it with how the work behind it ended. If it was settled already, an error is reported instead.
    final func conclude(_ outcome: Result<Value, any Error>, wasCancelled: Bool = false, origin: Coroutine? = nil) {
        switch outcome {
        case .success(let value): fulfill(value)
        case .failure(let error): conclude(throwing: error, wasCancelled: wasCancelled, origin: origin)
        }
    }

    /// Settles it with the outcome of a user's callback.
    @inlinable
    final func conclude(with callback: () throws -> Value) {
        do {
            fulfill(try handingOnOutside(callback))
        } catch {
            conclude(throwing: error, wasCancelled: false, origin: nil)
        }
    }

    /// Ends as `upstream`, which is settled, did.
    @inlinable
    final func mirror(_ upstream: PromiseState<Value>, isSeen: Bool = false) {
        if !passOnFailure(of: upstream, isSeen: isSeen) { fulfill(upstream.settledValue) }
    }

    /// Once it is fulfilled.
    @inlinable
    final var settledValue: Value { value.unsafelyUnwrapped }
}

/// Rejects a promise when the last closure that could have settled it is released.
/// Sendable because its state is, and it passes each value to one reader.
@usableFromInline
final class Resolver<Value>: @unchecked Sendable {
    @usableFromInline let state: PromiseState<Value>

    @inlinable
    init(_ state: PromiseState<Value>) {
        self.state = state
    }

    deinit {
        if state.isPending { state.reject(CoError.abandoned) }
    }
}
