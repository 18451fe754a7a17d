import CoCore
import Foundation

@inline(never) private func recurse(_ depth: Int) -> Int {
    depth < 0 ? 0 : "\(recurse(depth + 1))".count
}

private struct ThreadPerTask: CoroutineScheduler {
    func scheduleTask(_ task: @escaping @Sendable () -> Void) { Thread.detachNewThread(task) }
}

func overflow(on place: String) throws {
    if place == "generator" {
        say("Crashes.swift:\(#line + 1)")
        _ = try co_sequence(Int.self, stackSize: 128 << 10) { try yield(recurse(0)) }.next()
    }
    let schedulers: [String: any CoroutineScheduler] = [
        "main-queue": DispatchQueue.main, "queue": DispatchQueue.global(), "pool": CoPool.shared,
        "thread": ThreadPerTask(),
    ]
    try co_run {
        say("Crashes.swift:\(#line + 1)")
        try co_launch(on: schedulers[place], name: "bottomless", stackSize: 128 << 10) { _ = recurse(0) }.join()
    }
}

func followWildPointer() throws {
    try co_run { UnsafeMutablePointer<Int>(bitPattern: 8 * CommandLine.arguments.count)?.pointee = 1 }
}

func refuse(_ argument: String) throws {
    let result = outcome {
        try co_run {
            switch argument {
            case "channel-capacity": _ = Chan<Int>(capacity: -1)
            case "actor-capacity": _ = co_actor(of: Int.self, capacity: -1) { _ in }
            case "pool-threads": _ = CoPool(threads: 0)
            case "permits": _ = CoSemaphore(-1)
            default: break
            }
        }
    }
    say(result)
}

private struct Lost: Error, CustomStringConvertible {
    let description = "the disk is full"
}

func leaveErrorUnhandled() throws {
    try co_run {
        say("Crashes.swift:\(#line + 1)")
        try co_launch(name: "saver") { throw Lost() }.join()
    }
}
