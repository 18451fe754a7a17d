import CCoCore
import Dispatch

/// Launches a coroutine. Any code may call it, and it never runs the body itself unless the scheduler runs tasks inline.
///
/// A coroutine that is cancelled before it starts never runs its body. What the body throws goes to
/// ``Coroutine/onUnhandledError``.
/// - Parameters:
///   - scheduler: Where it runs. By default that is the calling coroutine's scheduler, else the main queue or the
///     program's own queue if the caller is on one, else ``CoPool/shared``.
///   - scope: What cancels it. By default it is a child of the calling coroutine, and is cancelled with that.
///   - name: Shown in dumps and error messages.
///   - stackSize: In bytes, rounded up to a power of two of at least 64 KiB. The default is 1 MiB.
///   - file: The launch site's file.
///   - line: The launch site's line.
///   - body: The code to run.
/// - Returns: A handle to cancel or join it.
@discardableResult @inlinable @inline(__always)
public func co_launch(
    on scheduler: (any CoroutineScheduler)? = nil, in scope: CoScope? = nil, name: String? = nil,
    stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () throws -> Void
) -> Coroutine {
    Launch(stackSize: stackSize, file: file, line: line).start(on: scheduler, in: scope, name: name, .plain(body))
}

/// Launches a coroutine as `co_launch` does, and returns a promise of what its body returns or throws.
///
/// Any code may call it. Cancelling the promise cancels the coroutine, and a coroutine that ends by being cancelled
/// cancels the promise.
@inlinable @inline(__always)
public func co_async<T>(
    on scheduler: (any CoroutineScheduler)? = nil, in scope: CoScope? = nil, name: String? = nil,
    stackSize: Int? = nil, file: StaticString = #fileID, line: UInt = #line,
    _ body: sending @escaping () throws -> sending T
) -> Promise<T> {
    Launch(stackSize: stackSize, file: file, line: line).promise(on: scheduler, in: scope, name: name, body)
}

/// Launches a coroutine on the main queue, as `co_launch` does. Any code may call it.
@discardableResult
public func co_launch_onmain(
    in scope: CoScope? = nil, name: String? = nil, stackSize: Int? = nil, file: StaticString = #fileID,
    line: UInt = #line, _ body: @MainActor @escaping () throws -> Void
) -> Coroutine {
    Launch(stackSize: stackSize, file: file, line: line)
        .start(on: DispatchQueue.main, in: scope, name: name, .plain(withoutMainActor(body)))
}

/// Takes the calling coroutine to the main queue, runs `body` there and comes back. A cancelled caller does not go.
public func co_onmain<T: Sendable>(_ body: @MainActor () throws -> T) throws -> T {
    try withoutActuallyEscaping(body) { body in
        try SchedulerHandle(DispatchQueue.main).visit(withoutMainActor(body))
    }
}

/// For a closure that will be called on the main queue, which is the main actor's executor.
private func withoutMainActor<T>(_ body: @MainActor @escaping () throws -> T) -> () throws -> T {
    unsafeBitCast(body, to: (() throws -> T).self)
}
