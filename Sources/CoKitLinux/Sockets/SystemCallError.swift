import Foundation

/// Why the system refused to do something with a socket or a signal.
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
}
