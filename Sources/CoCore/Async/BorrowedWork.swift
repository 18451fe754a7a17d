/// An async closure that does not escape, held while its owner waits for it to be called and to end.
///
/// `withoutActuallyEscaping` would allocate, add async frames, and leave a reference that costs a hop to release. This
/// relies on the calling convention instead, in which such a closure is two words that nobody retains: a function that
/// takes the one is called as if it took the other. Sendable because the owner waits.
struct BorrowedWork: @unchecked Sendable {
    typealias Caller = (BorrowedWork) async throws -> Void

    // Unlike a generic type, these hold a function without wrapping it in another.
    private struct WordsToWords { let call: (BorrowedWork) -> BorrowedWork }
    private struct ClosureToWords { let call: (() async throws -> Void) -> BorrowedWork }
    private struct ClosureCaller { let call: (() async throws -> Void) async throws -> Void }
    private struct WordsCaller { let call: Caller }

    /// Calls the work that it is given.
    static var caller: Caller { unsafeBitCast(ClosureCaller { try await $0() }, to: WordsCaller.self).call }

    private let code: UnsafeRawPointer
    private let captures: UnsafeRawPointer?

    init(_ work: () async throws -> Void) {
        self = unsafeBitCast(WordsToWords { $0 }, to: ClosureToWords.self).call(work)
    }
}
