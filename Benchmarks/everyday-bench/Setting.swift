import BenchKit
import CoKitLinux
import Foundation

/// What rows.py has prepared, by the name of its environment variable.
func setting(_ name: String) -> String {
    ProcessInfo.processInfo.environment["EVERYDAY_\(name)"] ?? { fail(2, "EVERYDAY_\(name) is not set: see rows.py") }()
}

/// Times `count` calls, shared evenly among `callers` coroutines. Each call must return `expected`.
func measureCalls(_ count: Int, callers: Int = 1, each expected: Int, _ call: @escaping @Sendable () throws -> Int)
    throws -> Figure
{
    let share: Int = max(count / callers, 1)
    verify(try call(), expected)
    return try measure(share * callers, "ns", expecting: share * callers * expected) {
        try (0..<callers).co_map { _ in try (0..<share).reduce(0) { (sum: Int, _) in try sum + call() } }.reduce(0, +)
    }
}
