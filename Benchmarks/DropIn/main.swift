// The queue ping-pong of cokit-bench, written against the SwiftCoroutine module.
//
//     dropin-bench queue-pingpong THREADS [DIVISOR]    prints "queue-pingpong THREADS VALUE ns/roundtrip"
//
// THREADS is only echoed, since both coroutines share one serial queue. The exit codes are those of cokit-bench.
import Foundation
import SwiftCoroutine

func stop(_ code: Int32, _ reason: String) -> Never {
    FileHandle.standardError.write(Data("\(reason)\n".utf8))
    exit(code)
}

func nanosecondsPerRoundTrip(_ count: Int, on queue: DispatchQueue) throws -> Double {
    let start: ContinuousClock.Instant = .now
    let ping: CoChannel<Int> = CoChannel(bufferType: .none)
    let pong: CoChannel<Int> = CoChannel(bufferType: .none)
    queue.startCoroutine {
        for _ in 0..<count { try pong.awaitSend(ping.awaitReceive()) }
    }
    var sum: Int = 0
    for value in 0..<count {
        try ping.awaitSend(value)
        sum += try pong.awaitReceive()
    }
    guard sum == count * (count - 1) / 2 else { stop(1, "wrong checksum \(sum)") }
    return start.duration(to: .now) / .nanoseconds(count)
}

let numbers: [Int] = CommandLine.arguments.dropFirst(2).map { Int($0) ?? 0 }
guard (1...2).contains(numbers.count), numbers.allSatisfy({ $0 > 0 }) else {
    stop(2, "usage: queue-pingpong THREADS [DIVISOR]")
}
guard CommandLine.arguments[1] == "queue-pingpong" else { stop(3, "not expressible: \(CommandLine.arguments[1])") }

let count: Int = max(1_000_000 / (numbers.dropFirst().first ?? 1), 1)
let queue: DispatchQueue = DispatchQueue(label: "both")
do {
    let figure: Double = try co_run { try queue.await { try nanosecondsPerRoundTrip(count, on: queue) } }
    print("queue-pingpong", numbers[0], (figure * 100).rounded() / 100, "ns/roundtrip")
} catch {
    stop(1, "\(error)")
}
