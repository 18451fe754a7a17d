// Compiled beside peers.swift, this runs that program unchanged on a CoPool instead of on Swift's own pool.
//
//     swift-on-pool WORKLOAD 2
import CoCore

private let pool: CoPool = CoPool(threads: 2)

extension Task where Failure == Never {
    /// Hides the standard library's, with which the peer starts its unstructured Tasks. Their children follow them.
    static func detached(operation: sending @escaping @isolated(any) () async -> Success) -> Task {
        detached(executorPreference: pool, operation: operation)
    }
}
