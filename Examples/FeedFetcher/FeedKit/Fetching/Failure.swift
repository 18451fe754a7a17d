import CoKitLinux

/// An error that is only its message.
struct Failure: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) { self.description = description }

    /// The cause of any error as one line, for a message that already names the URL.
    static func reason(for error: any Error) -> String {
        ((error as? HTTPError)?.reason ?? String(describing: error)).singleLine ?? "unknown error"
    }
}
