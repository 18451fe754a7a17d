import BenchKit
import CoCore

@Sendable func generator(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(10_000_000)
    return measure(count, "ns/value", expecting: sumBelow(count)) {
        co_sequence(Int.self) { yield in
            for value in 0..<count { try yield(value) }
        }.reduce(0, +)
    }
}

private final class Node {
    let left: Node?
    let right: Node?
    let value: Int

    /// Holds `range` in order.
    init?(_ range: Range<Int>) {
        if range.isEmpty { return nil }
        value = (range.lowerBound + range.upperBound) / 2
        left = Node(range.lowerBound..<value)
        right = Node(value + 1..<range.upperBound)
    }

    func walk(_ yield: Yield<Int>) throws {
        try left?.walk(yield)
        try yield(value)
        try right?.walk(yield)
    }
}

@Sendable func treewalk(_ bench: Bench) throws -> Figure {
    let nodes: Int = bench.size(1 << 20 - 1)
    let walks: Int = 5
    let root: Node? = Node(0..<nodes)
    return measure(nodes * walks, "ns/value", expecting: walks * sumBelow(nodes)) {
        (0..<walks).reduce(0) { sum, _ in co_sequence(Int.self) { try root?.walk($0) }.reduce(sum, +) }
    }
}
