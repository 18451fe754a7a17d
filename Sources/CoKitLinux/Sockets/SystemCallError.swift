import Foundation

/// Why the system refused to do something with a socket, a pipe, a process or a signal.
public struct SystemCallError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// The value of `errno`, such as `ECONNREFUSED`. A name that does not resolve gives `EHOSTUNREACH`.
    public let code: Int32
    /// What was tried and why it failed, as in "cannot connect to 127.0.0.1:9: Connection refused".
    public let description: String

    /// The same as ``description``.
    public var errorDescription: String? { description }

    /// `code` is taken before `action` is put into words, which could change `errno`.
    init(_ action: @autoclosure () -> String, code: Int32, reason: String? = nil) {
        self.code = code
        description = "cannot \(action()): \(reason ?? String(cString: strerror(code)))"
    }

    /// Takes what a read or a write has just returned, and gives nil if the call would have had to wait.
    /// Never inlined, so that `errno` is this thread's even if the caller has moved since it last looked.
    @inline(never)
    static func unlessWaiting(_ result: Int, _ action: @autoclosure () -> String) throws -> Int? {
        if result >= 0 { return result }
        if errno == EAGAIN || errno == EINTR { return nil }
        throw SystemCallError(action(), code: errno)
    }
}
