import Glibc

/// The capacity of every buffered channel, as in the peers.
let capacity: Int = 128
let nanosecondsPerMillisecond: Int = 1_000_000

struct Figure: Sendable {
    let value: Double
    let unit: String
}

struct Bench: Sendable {
    let divisor: Int

    func size(_ full: Int) -> Int {
        max(full / divisor, 1)
    }
}

func fail(_ code: Int32, _ message: String) -> Never {
    _ = write(STDERR_FILENO, message + "\n", message.utf8.count + 1)
    exit(code)
}

func verify(_ got: Int, _ expected: Int) {
    if got != expected { fail(1, "checksum \(got) expected \(expected)") }
}

/// 0 + 1 + ... + (count - 1).
func sumBelow(_ count: Int) -> Int {
    count * (count - 1) / 2
}

/// Times `body`, verifies its checksum and divides the nanoseconds by `count`.
func measure(_ count: Int, _ unit: String, expecting expected: Int, _ body: () throws -> Int) rethrows -> Figure {
    var checksum: Int = 0
    let elapsed: Duration = try ContinuousClock().measure { checksum = try body() }
    verify(checksum, expected)
    return Figure(value: elapsed / .nanoseconds(count), unit: unit)
}

/// VmRSS plus VmPTE.
func residentBytes() -> Int {
    guard let status = fopen("/proc/self/status", "r") else { fail(1, "cannot read /proc/self/status") }
    defer { fclose(status) }
    var total: Int = 0
    var line: [CChar] = [CChar](repeating: 0, count: 256)
    while fgets(&line, Int32(line.count), status) != nil {
        guard strncmp(line, "VmRSS:", 6) == 0 || strncmp(line, "VmPTE:", 6) == 0 else { continue }
        total += 1024 * strtol(Array(line.dropFirst(6)), nil, 10)
    }
    return total
}
