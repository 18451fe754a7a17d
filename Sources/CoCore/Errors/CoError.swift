import CCoCore

/// A failure of the library's own. Errors of one kind are equal, and `catch CoError.closed` matches by kind.
///
/// Cancellation is not among them: it throws `CancellationError`.
public struct CoError: Error, Hashable, CustomStringConvertible {
    private let summary: String
    private let detail: String?

    private init(_ summary: String, detail: String? = nil) {
        self.summary = summary
        self.detail = detail
    }

    /// The deadline of a `co_timeout` passed.
    public static let timedOut: CoError = CoError("timed out")
    /// The channel, mailbox or socket is closed.
    public static let closed: CoError = CoError("closed")
    /// The actor's mailbox has no room, and the call does not wait.
    public static let full: CoError = CoError("the mailbox is full")
    /// Whatever could have given the answer was released or unwound without giving it.
    public static let abandoned: CoError = CoError("abandoned without an answer")
    /// The call has to wait, and was made outside a coroutine.
    public static let outsideCoroutine: CoError = CoError(
        "outside a coroutine, a call cannot wait; make it inside co_launch or co_run")
    /// A yielded or unpacked value has the wrong type.
    public static let typeMismatch: CoError = CoError("type mismatch")
    /// The wait is certain never to end, as in a cycle of joins or locks; or, under `co_simulate`, no coroutine can ever run again.
    public static let deadlock: CoError = CoError("deadlock")
    /// The system has no stack, thread or descriptor to give.
    public static let outOfResources: CoError = CoError("out of resources")
    /// The call breaks a rule of the API.
    public static let misuse: CoError = CoError("misuse")

    /// The kind, and what is known of the cause.
    public var description: String {
        detail.map { "\(summary): \($0)" } ?? summary
    }

    /// Compares the kinds alone.
    public static func == (left: CoError, right: CoError) -> Bool {
        left.summary == right.summary
    }

    /// Hashes the kind alone.
    public func hash(into hasher: inout Hasher) {
        hasher.combine(summary)
    }

    /// Matches any error against a kind, as in `catch CoError.closed`.
    public static func ~= (kind: CoError, error: any Error) -> Bool {
        (error as? CoError) == kind
    }

    /// The same kind, with its cause.
    @usableFromInline
    package func because(_ detail: String?) -> CoError {
        CoError(summary, detail: detail)
    }

    @usableFromInline
    var withEngineReason: CoError { because(cco_take_reason().map { String(cString: $0) }) }
}

extension cco_status {
    /// Read it before the next suspension: the engine keeps the reason on the thread. Reading it takes a pending error.
    @usableFromInline
    package var error: any Error {
        switch self {
        case CCO_CANCELLED: CancellationError()
        case CCO_TIMED_OUT: CoError.timedOut
        case CCO_ERROR_PENDING: cco_pending_take().map(ErrorBox.take) ?? CoError.misuse
        case CCO_CLOSED: CoError.closed
        case CCO_WOULD_WAIT: CoError.full
        case CCO_ABANDONED: CoError.abandoned
        case CCO_OUTSIDE_COROUTINE: CoError.outsideCoroutine
        case CCO_DEADLOCK: CoError.deadlock.withEngineReason
        case CCO_OUT_OF_RESOURCES: CoError.outOfResources.withEngineReason
        default: CoError.misuse.withEngineReason
        }
    }

    @inlinable @inline(__always)
    package var succeeded: Bool { rawValue == CCO_OK.rawValue }

    @inlinable @inline(__always)
    package func check() throws {
        if _slowPath(!succeeded) { throw error }
    }
}
