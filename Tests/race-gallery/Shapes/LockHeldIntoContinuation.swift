import Foundation

/// Correct: a lock is taken before `withUnsafeContinuation` and released in its closure, which runs synchronously.
enum LockHeldIntoContinuation {
    final class Latch: @unchecked Sendable {
        let mutex = NSLock()
        var isOpen = false
        var waiter: UnsafeContinuation<Void, Never>?
        func enter() { mutex.lock() }
        func leave() { mutex.unlock() }
        func wait() async {
            enter()
            await withUnsafeContinuation { (me: UnsafeContinuation<Void, Never>) in
                let goes = isOpen
                if !goes { waiter = me }
                leave()
                if goes { me.resume() }
            }
        }
        func open() {
            mutex.withLock {
                isOpen = true
                defer { waiter = nil }
                return waiter
            }?.resume()
        }
    }
    static func run() async throws {
        let latch = Latch()
        let opener = Task { latch.open() }
        await latch.wait()
        await opener.value
    }
}
