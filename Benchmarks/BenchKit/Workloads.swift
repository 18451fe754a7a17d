import CoCore

package typealias Workload = @Sendable (Bench) throws -> Figure

/// The whole of an area's program: `PROGRAM WORKLOAD THREADS [DIVISOR]` prints "WORKLOAD THREADS VALUE UNIT".
///
/// The workload runs in a coroutine on a balanced pool of that many threads, or with "pinned-" before its name on a
/// pool that pins. The exit status is 1 for a failure or a wrong checksum, 2 for usage and 3 for an unknown workload.
package func runWorkload(from workloads: [String: Workload]) {
    let arguments: [String] = CommandLine.arguments
    guard (3...4).contains(arguments.count), let threads: Int = Int(arguments[2]), threads > 0,
        let divisor: Int = arguments.count == 4 ? Int(arguments[3]) : 1, divisor > 0
    else {
        fail(2, "usage: WORKLOAD THREADS [DIVISOR], with one of: \(workloads.keys.sorted().joined(separator: " "))")
    }
    let pinning: String = arguments[1].hasPrefix("pinned-") ? "pinned-" : ""
    guard let workload: Workload = workloads[String(arguments[1].dropFirst(pinning.count))]
    else { fail(3, "no workload is named \(arguments[1])") }

    let bench: Bench = Bench(divisor: divisor, threads: threads)
    let pool: CoPool = pinning.isEmpty ? .balanced(threads: threads) : CoPool(threads: threads)
    do {
        let figure: Figure = try co_run { try co_async(on: pool) { try workload(bench) }.await() }
        print(arguments[1], threads, (figure.value * 100).rounded() / 100, figure.unit)
    } catch {
        fail(1, "\(error)")
    }
}
