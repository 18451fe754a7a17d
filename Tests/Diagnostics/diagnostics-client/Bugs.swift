import CoCore
import Dispatch
import Synchronization

@inline(never) func innerFrame() throws {
    try co_delay(.milliseconds(1))
    UnsafeMutablePointer<Int>(bitPattern: 8 * CommandLine.arguments.count)?.pointee = 1
}

@inline(never) func outerFrame() throws {
    try DispatchQueue.global().await {}
    try innerFrame()
}

func crashInCoroutine() throws {
    try co_run { try co_launch(on: CoPool.shared) { try outerFrame() }.join() }
}

func crashInGenerator() throws {
    try co_run { _ = try co_sequence(Int.self) { () in try outerFrame() }.next() }
}

@inline(never) func plantedUseAfterFree() throws {
    let number = UnsafeMutablePointer<Int>.allocate(capacity: 1)
    number.deallocate()
    try DispatchQueue.global().await {}
    number.pointee = 1
}

/// Many blocks, since a stale pointer on some stack may hide a few.
@inline(never) func plantedLeak() throws {
    for _ in 0..<100 {
        UnsafeMutablePointer<Int>.allocate(capacity: 100).initialize(to: 1)
        try co_pause()
    }
}

/// Not really Sendable: that is the bug.
final class Unguarded: @unchecked Sendable {
    var count = 0
    let arrivals = Atomic(0)
}

/// Relaxed atomics hold both threads here without ordering their writes.
@inline(never) func plantedRace(_ shared: Unguarded) throws {
    try co_pause()
    shared.arrivals.add(1, ordering: .relaxed)
    while shared.arrivals.load(ordering: .relaxed) < 2 {}
    shared.count += 1
    shared.arrivals.add(1, ordering: .relaxed)
    while shared.arrivals.load(ordering: .relaxed) < 4 {}
}

func raceTwoCoroutines() throws {
    let shared = Unguarded()
    try co_run {
        for _ in 0..<2 { co_launch(on: CoPool(threads: 1)) { try plantedRace(shared) } }
    }
}
