import CCoCore
import Glibc

/// Runs `body` as a coroutine on the calling thread, and returns once it and its descendants have ended.
///
/// If the body throws, its descendants are cancelled. Actors among them are closed last and drain; whatever else is
/// still on this scheduler is then cancelled and waited for. From top-level code it keeps the main queue served.
/// It blocks the thread, so async code calls `co_enter` instead, and a call from a Task prints a warning. Inside a
/// coroutine it suspends.
@available(*, noasync, message: "co_run blocks its thread; use `try await co_enter { … }`")
@discardableResult
public func co_run<T>(file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T) throws -> T {
    func run() throws -> T {
        try runThroughEngine(body) { try cco_run_at(cco_site(file, line), $0, $1).checkRunner() }
    }
    if cco_coroutine_current() != nil { return try run() }
    if let host: any ExplorationHost = Exploration.host {
        return try runThroughEngine(body) { try host.run(at: cco_site(file, line), $0, $1).checkRunner() }
    }
    warnIfBlockingTask(in: "co_run at \(file):\(line)")
    return try BlockedMainQueue.noting(run)
}

/// Runs `body` as `co_run` does, in virtual time and in the one order that `seed` chooses. It is meant for tests.
///
/// Time jumps ahead when nothing can run. It stands still while a `co_task` is unfinished, and keeps a real pace for
/// up to five seconds while a descriptor is waited for. `on:` is ignored, and `co_blocking` is one step that takes no
/// time. When nothing can ever run again, the stuck coroutines are cancelled
/// and unwound, and it throws ``CoError/deadlock``, which says who waited on what. Work that the program hands to
/// other threads by itself is invisible to it. Any code may call it; it blocks the thread.
@discardableResult
public func co_simulate<T>(
    seed: UInt64 = 0, file: StaticString = #fileID, line: UInt = #line, _ body: () throws -> T
) throws -> T {
    _ = VirtualClock.isSwifts
    return try runThroughEngine(body) { entry, context in
        var report: UnsafeMutablePointer<CChar>?
        let status: cco_status = cco_simulate(seed, cco_site(file, line), entry, context, &report)
        guard let report else { return try status.checkRunner() }
        defer { free(report) }
        throw CoError.deadlock.because("no coroutine can run again\n\(String(cString: report).dropLast())")
    }
}

private func runThroughEngine<T>(
    _ body: () throws -> T, _ run: (cco_body, UnsafeMutableRawPointer) throws -> Void
) throws -> T {
    SwiftRuntime.prepare()
    var outcome: Result<T, any Error>?
    func perform() -> cco_status {
        let result: Result<T, any Error> = Result { try handingOn(body) }
        outcome = result
        return if case .success = result { CCO_OK } else { CCO_FAILED }
    }
    do {
        try withoutActuallyEscaping(perform) { perform in
            var entry: Entry = Entry(perform: perform)
            try withUnsafeMutableBytes(of: &entry) {
                try run({ $0.unsafelyUnwrapped.load(as: Entry.self).perform() }, $0.baseAddress.unsafelyUnwrapped)
            }
        }
    } catch {
        // The runner's own failure is the one thrown, so the body's must not vanish.
        if case .failure(let hidden) = outcome, !(hidden is CancellationError) { Coroutine.report(hidden) }
        throw error
    }
    return try outcome.unsafelyUnwrapped.get()
}

private struct Entry {
    let perform: () -> cco_status
}

extension cco_status {
    /// The body's own error is kept on the Swift side.
    fileprivate func checkRunner() throws {
        if self != CCO_FAILED { try check() }
    }
}
