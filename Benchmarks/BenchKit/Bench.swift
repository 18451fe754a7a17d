import Glibc

/// As the count of a `measure`, this gives the whole time in milliseconds.
package let nanosecondsPerMillisecond: Int = 1_000_000

/// What one run of a workload yields.
package struct Figure: Sendable {
    package let value: Double
    package let unit: String

    package init(value: Double, unit: String) {
        self.value = value
        self.unit = unit
    }
}

/// How a workload was asked to run.
package struct Bench: Sendable {
    /// Shrinks the work, for a quick check of the checksums.
    package let divisor: Int
    package let threads: Int

    package init(divisor: Int, threads: Int) {
        self.divisor = divisor
        self.threads = threads
    }

    package func size(_ full: Int) -> Int {
        max(full / divisor, 1)
    }
}

package func fail(_ code: Int32, _ message: String) -> Never {
    _ = write(STDERR_FILENO, message + "\n", message.utf8.count + 1)
    exit(code)
}

package func verify(_ got: Int, _ expected: Int) {
    if got != expected { fail(1, "checksum \(got) expected \(expected)") }
}

/// 0 + 1 + ... + (count - 1).
package func sumBelow(_ count: Int) -> Int {
    count * (count - 1) / 2
}

/// Times `body`, verifies its checksum and divides the nanoseconds by `count`.
package func measure(_ count: Int, _ unit: String, expecting expected: Int, _ body: () throws -> Int) rethrows -> Figure
{
    var checksum: Int = 0
    let elapsed: Duration = try ContinuousClock().measure { checksum = try body() }
    verify(checksum, expected)
    return Figure(value: elapsed / .nanoseconds(count), unit: unit)
}
