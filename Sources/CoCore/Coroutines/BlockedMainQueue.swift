import CCoCore

/// Marks the code under a `co_run` that was called from a block of the main queue, or from the main actor. That queue runs
/// nothing else until the run has ended, so the run must not wait for it.
final class BlockedMainQueue: Sendable {
    @TaskLocal private static var marker: BlockedMainQueue?
    /// A Task that has inherited the marker may outlive the run.
    private let isBlocked: Guarded<Bool> = Guarded(true)

    static func noting<T>(_ run: () throws -> T) rethrows -> T {
        guard cco_caller_holds_main_queue() else { return try run() }
        let marker: BlockedMainQueue = BlockedMainQueue()
        defer { marker.isBlocked.withLock { $0 = false } }
        return try $marker.withValue(marker, operation: run)
    }

    static func check() throws {
        if marker?.isBlocked.withLock({ $0 }) == true { throw CoError.blockedByRun("the main actor") }
    }
}

extension CoError {
    static func blockedByRun(_ what: String) -> CoError {
        misuse.because(
            "this call needs \(what), which the co_run around it is blocking; use `try await co_enter { … }`")
    }
}
