import CoCore
import Glibc

/// Closing a stream with last words, for a protocol that has them, from a `close` that must not wait.
package enum Farewell {
    /// How long a peer that is behind has to make room. `co_run` can be this late, since it waits for the attempt.
    private static let patience: Duration = .seconds(5)
    /// Nothing announces that a socket has sent all that it holds (a guess).
    private static let pauseBetweenLooks: Duration = .milliseconds(5)

    /// A socket nearly always has room, and is closed before this returns. Otherwise a coroutine finishes the work.
    ///
    /// The peer may have sent last words too, which nobody will read. A closed socket answers those with a reset and
    /// drops what it has not sent. So it is kept open until it has sent everything.
    package static func close(_ stream: any CoStream, afterSending words: [UInt8]) {
        let socket: SystemSocket? = (stream as? SocketConnection)?.systemSocket
        let sent: Int = words.withUnsafeBytes { (try? socket?.writeWithoutWaiting($0) ?? 0) ?? words.count }
        let finish: @Sendable () -> Void = {
            socket?.discardUnreadBytes()
            stream.close()
        }
        if sent == words.count && socket?.hasUnsentBytes != true { return finish() }
        try? socket?.shutDown(SHUT_RD)  // which wakes whoever waits to read
        co_shield {
            _ = co_launch(name: "farewell") {
                defer { finish() }
                try? co_timeout(patience) {
                    if sent < words.count { try stream.write(words[sent...]) }
                    while socket?.hasUnsentBytes == true { try co_delay(pauseBetweenLooks) }
                }
            }
        }
    }
}
