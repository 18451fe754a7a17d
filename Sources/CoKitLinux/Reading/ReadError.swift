import Foundation

/// Why the bytes that a ``CoReader`` holds are not what was asked for. They are all still there to be read.
public struct ReadError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// The sort of failure. It is a struct so that kinds can be added.
    public struct Kind: Sendable, Hashable, CustomStringConvertible {
        /// The name of the kind.
        public let description: String

        /// The line has more bytes than the limit.
        public static let lineTooLong: Kind = Kind(description: "lineTooLong")
        /// The rest of the input has more bytes than the limit.
        public static let tooLarge: Kind = Kind(description: "tooLarge")
        /// The line is not valid UTF-8. ``CoReader/lineBytes(limit:)`` can take it.
        public static let notText: Kind = Kind(description: "notText")
        /// The input ended before the number of bytes that was asked for.
        public static let endedEarly: Kind = Kind(description: "endedEarly")
    }

    /// The sort of failure.
    public let kind: Kind
    /// The cause in words.
    public let description: String

    /// The same as ``description``.
    public var errorDescription: String? { description }
}
