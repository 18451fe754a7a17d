import CoCore
import Foundation
import SystemCallBan

/// Runs `body` in a Task, and exits when that ends.
func exitAfterTask(on pool: CoPool? = nil, _ body: @escaping @Sendable () async throws -> Void) -> Never {
    Task.detached(executorPreference: pool) {
        do { try await body() } catch { say("\(error)") }
        _exit(0)
    }
    while true { pause() }
}

/// The compiler refuses `co_run` directly in async code, but not behind a function.
private func block(_ form: String) throws {
    switch form {
    case "run": try co_run {}
    case "run-on": try co_run(on: CoPool.shared) {}
    case "simulate": try co_simulate { try co_task {}.await() }
    default: break
    }
}

func blockTask(with form: String) -> Never {
    exitAfterTask {
        try await co_enter { try co_run {} }
        for _ in 0..<2 { try block(form) }
        say("went on")
    }
}

func loopInTask(over source: String) -> Never {
    Coroutine.onUnhandledError = { error, _ in say("handled \(error)") }
    exitAfterTask {
        let channel = Chan<Int>(capacity: 1)
        try channel.send(1)
        switch source {
        case "channel": say("\(Array(channel))")
        case "generator": say("\(Array(co_sequence(Int.self) { _ in try co_delay(.milliseconds(1)) }))")
        default:
            channel.close()
            say("\(Array(channel)) \(Array(co_sequence(Int.self) { try $0(2) }))")
        }
    }
}

/// A Task talks to a coroutine on its own worker, or on another, which has to be woken.
func talkWithoutSystemCalls(to place: String) -> Never {
    let pool = CoPool(threads: 1)
    let (pings, pongs) = (Chan<Int>(), Chan<Int>())
    co_launch(on: place == "same-worker" ? pool : CoPool(threads: 1)) {
        for number in pings {
            if place != "same-worker" { try co_delay(.microseconds(100)) }
            try pongs.send(number)
        }
    }
    exitAfterTask(on: pool) {
        var replies = pongs.values.makeAsyncIterator()
        var sum = 0
        for round in 0..<20_000 {
            if round == 1000 { ban_system_calls() }
            try await pings.sendAsync(1)
            sum += try await replies.next() ?? 0
        }
        let line = "\(sum)\n"
        write(STDOUT_FILENO, line, line.utf8.count)
    }
}
