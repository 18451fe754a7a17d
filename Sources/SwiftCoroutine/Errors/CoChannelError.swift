/// How a channel ended.
public enum CoChannelError: Error {
    /// It was closed.
    case closed
    /// It was cancelled, or released while open.
    case canceled
}
