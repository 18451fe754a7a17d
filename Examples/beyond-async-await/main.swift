// Two things that async/await cannot do, because a coroutine has a stack of its own and an async function does not.
import CoCore
import Glibc

// 1. A recursive walk is a plain `Sequence`: it yields from any depth, and its consumer is ordinary code.

indirect enum Tree {
    case empty
    case node(Tree, Int, Tree)

    init(_ range: Range<Int>) {
        let middle: Int = range.lowerBound + range.count / 2
        self =
            range.isEmpty ? .empty : .node(Tree(range.lowerBound..<middle), middle, Tree(middle + 1..<range.upperBound))
    }

    var values: Generator<Int> { co_sequence(Int.self) { yield in try walk(yield) } }

    private func walk(_ yield: Yield<Int>) throws {
        guard case .node(let left, let value, let right) = self else { return }
        try left.walk(yield)
        try yield(value)
        try right.walk(yield)
    }
}

print("in order:", Array(Tree(1..<8).values))
print("first squares:", Tree(1..<1000).values.prefix(4).map { $0 * $0 })

// 2. A C library's callback can await. Here `qsort` waits for each price, and its thread is free meanwhile.

func fetchPrice(of item: Int) -> Promise<Int> {
    co_async {
        try co_delay(.milliseconds(1))
        return [30, 10, 40, 20][item]
    }
}

try co_run {
    var items: [Int] = [0, 1, 2, 3]
    co_launch { print("another coroutine runs while qsort waits") }
    qsort(&items, items.count, MemoryLayout<Int>.stride) { left, right in
        // An error cannot pass through C, so the order is left open and cancellation is checked afterwards.
        guard let left, let right,
            let (a, b) = try? co_await(
                fetchPrice(of: left.load(as: Int.self)), fetchPrice(of: right.load(as: Int.self)))
        else { return 0 }
        return Int32((a - b).signum())
    }
    try co_checkCancellation()
    print("items by price:", items)
}
