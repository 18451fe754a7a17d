// Compiled beside peers.swift, this runs that program unchanged on a CoPool instead of on Swift's own pool.
//
//     swift-on-pool WORKLOAD 2 [preferred]
//
// The pool is the default executor; or with "preferred", the one that the peer's Tasks prefer.
import CoCore

private let pool: CoPool = CoPool(threads: 2)

private let preference: CoPool? = {
    if CommandLine.arguments.last == "preferred" { return pool }
    do { try pool.becomeDefaultExecutor() } catch { fail(1, "\(error)") }
    return nil
}()

extension Task where Failure == Never {
    /// Hides the standard library's, with which the peer starts its unstructured Tasks, its first one included.
    static func detached(operation: sending @escaping @isolated(any) () async -> Success) -> Task {
        guard let preference else { return detached(priority: nil, operation: operation) }
        return detached(executorPreference: preference, operation: operation)
    }
}
