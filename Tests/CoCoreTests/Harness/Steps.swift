import CoCore
import Foundation
import TestSupport

typealias Log = Locked<[String]>

/// A deadline that is meant to expire, and one that is not.
let soon = Duration.milliseconds(1)
let never = Duration.seconds(100_000)

/// Waits with no timer, so only a cancellation or a deadline ends it, in virtual time too.
func waitForever() throws {
    _ = try Chan<Int>().receive()
}

func cancelSelf() {
    Coroutine.current?.cancel()
}

/// Runs `body` in a coroutine that is already cancelled.
func whileCancelled(_ body: @escaping Body) throws {
    try begin {
        cancelSelf()
        try body()
    }.finish()
}

/// Gives a wrongly woken coroutine the chance to show itself.
func letOthersRun() throws {
    for _ in 0..<10 { try co_pause() }
}

/// For a state that has no event to wait on. The watchdog bounds it.
func waitUntil(_ condition: () -> Bool) throws {
    while !condition() { try co_delay(.microseconds(100)) }
}

func channel(holding elements: [Int]) -> Chan<Int> {
    let channel = Chan<Int>(.unbounded)
    for element in elements { channel.trySend(element) }
    return channel
}

func drain<Element: Sendable>(_ channel: Chan<Element>) -> [Element] {
    var elements: [Element] = []
    while let element = channel.tryReceive() { elements.append(element) }
    return elements
}

func fulfilled(_ value: Int) -> Promise<Int> {
    Promise { fulfill, _ in fulfill(value) }
}

func rejected(_ error: any Error) -> Promise<Int> {
    Promise { _, reject in reject(error) }
}

func elapsed(_ body: () throws -> Void) rethrows -> Duration {
    let start = co_now()
    try body()
    return co_now() - start
}

/// The calling thread. The compiler takes `pthread_self()` for a constant, and would reuse it across a suspension.
@inline(never) func threadID() -> ObjectIdentifier {
    ObjectIdentifier(Thread.current)
}

/// Runs a closure when it is released.
final class Sentinel: Sendable {
    private let onRelease: @Sendable () -> Void

    init(_ onRelease: @escaping @Sendable () -> Void) { self.onRelease = onRelease }

    deinit { onRelease() }
}
