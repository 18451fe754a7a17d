import CoKitLinux

/// An error that is its message.
struct Failure: Error, CustomStringConvertible {
    let description: String
    /// The error that the message tells of, if there is one.
    let cause: (any Error)?

    init(_ description: String, cause: (any Error)? = nil) {
        self.description = description
        self.cause = cause
    }

    /// The cause of any error as one line, for a message that already names the URL.
    static func reason(for error: any Error) -> String {
        ((error as? HTTPError)?.reason ?? String(describing: error)).singleLine ?? "unknown error"
    }
}
