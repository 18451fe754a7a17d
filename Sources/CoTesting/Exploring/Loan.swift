/// A closure that does not escape, lent to runs of which some may never end.
///
/// A Task that deadlocks cannot be unwound, so it keeps its references to the closure, and `withoutActuallyEscaping`
/// would stop the program over them. What a run leaves behind is never resumed, so they are released on its behalf.
/// The loan itself holds none. Sendable because the closure is.
struct Loan: @unchecked Sendable {
    private typealias Words = (code: UnsafeRawPointer, captures: Unmanaged<AnyObject>?)

    /// Unlike a generic type, these hold a closure without wrapping it in another.
    private struct Plain {
        let call: @Sendable () throws -> Void
    }

    private struct Async {
        let call: @Sendable () async throws -> Void
    }

    private let words: Words

    /// The lender keeps `body` alive.
    init(_ body: @escaping @Sendable () throws -> Void) {
        words = unsafeBitCast(Plain(call: body), to: Words.self)
    }

    /// The lender keeps `body` alive.
    init(_ body: @escaping @Sendable () async throws -> Void) {
        words = unsafeBitCast(Async(call: body), to: Words.self)
    }

    func call() throws {
        try unsafeBitCast(words, to: Plain.self).call()
    }

    func callAsync() async throws {
        try await unsafeBitCast(words, to: Async.self).call()
    }

    /// Calls `run` while the lender waits, and releases the references that it leaves.
    func reclaiming<Result>(after run: () -> Result) -> Result {
        let before: UInt = references
        defer { while references > before { words.captures?.release() } }
        return run()
    }

    @inline(never)
    private var references: UInt { words.captures.map { _getRetainCount($0.takeUnretainedValue()) } ?? 0 }
}
