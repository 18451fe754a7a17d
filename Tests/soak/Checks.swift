import CoCore
import Foundation
import Synchronization
import TestSupport

func fail(_ message: String, file: StaticString = #fileID, line: UInt = #line) -> Never {
    FileHandle.standardError.write(Data("FAILED at \(file):\(line): \(message)\n".utf8))
    exit(1)
}

func require(_ holds: Bool, _ message: @autoclosure () -> String, file: StaticString = #fileID, line: UInt = #line) {
    if !holds { fail(message(), file: file, line: line) }
}

enum Tally {
    static let deliveries = Atomic(0)
    static let interruptions = Atomic(0)

    static var delivered: Int { deliveries.load(ordering: .relaxed) }
    static var interrupted: Int { interruptions.load(ordering: .relaxed) }
}

/// A value whose leak shows in `Holdings`.
final class Parcel: Sendable {
    static let live = Atomic(0)
    let number: Int

    init(_ number: Int) {
        self.number = number
        Parcel.live.add(1, ordering: .relaxed)
    }

    deinit { Parcel.live.subtract(1, ordering: .relaxed) }
}

/// What must be the same after each round as before the first.
struct Holdings: Equatable {
    let coroutines = Census.coroutines
    let stacks = Census.stacks
    let objects = Census.objects
    let parcels = Parcel.live.load(ordering: .relaxed)
}

/// Fails the run, with a dump, when a step that takes milliseconds has not ended in a minute.
final class Watchdog: Sendable {
    private let step = Locked((name: "the round to end", began: ContinuousClock.now))

    init() {
        Thread.detachNewThread { [step] in
            while ContinuousClock.now - step.value.began < watchdogLimit { sleep(1) }
            fail("hung, waiting for \(step.value.name)\n\(Holdings())\n\(Coroutine.dump())")
        }
    }

    func expect(_ name: String) { step.set((name, .now)) }
}
