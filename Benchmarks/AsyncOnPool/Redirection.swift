// Runs the Swift Concurrency peer, which is linked into this folder unchanged, on a CoPool instead of Swift's own pool.
//
//     async-bench WORKLOAD 2
import CoCore

private let pool: CoPool = CoPool(threads: 2)

extension Task where Failure == Never {
    /// Hides the standard library's, with which the peer starts its unstructured Tasks. Their children follow them.
    static func detached(operation: sending @escaping @isolated(any) () async -> Success) -> Task {
        detached(executorPreference: pool, operation: operation)
    }
}
