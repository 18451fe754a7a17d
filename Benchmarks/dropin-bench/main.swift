// The queue ping-pong of core-bench, written against the SwiftCoroutine module.
import BenchKit
import Dispatch
import SwiftCoroutine

@Sendable func queuePingpong(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(1_000_000)
    let queue: DispatchQueue = DispatchQueue(label: "both")
    return try queue.await {
        try measure(count, "ns/roundtrip", expecting: sumBelow(count)) {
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
            return sum
        }
    }
}

runWorkload(from: ["queue-pingpong": queuePingpong])
