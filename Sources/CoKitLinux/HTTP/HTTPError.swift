import Foundation

/// Why a request got no complete response. A cancelled request throws `CancellationError` instead.
public struct HTTPError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// The sort of failure. It is a struct so that kinds can be added.
    public struct Kind: Sendable, Hashable, CustomStringConvertible {
        /// The name of the kind.
        public let description: String

        /// The URL, the method or a header cannot be sent.
        public static let invalidRequest: Kind = Kind(description: "invalidRequest")
        /// The name of the host or of the proxy did not resolve.
        public static let hostNotFound: Kind = Kind(description: "hostNotFound")
        /// No connection could be made.
        public static let cannotConnect: Kind = Kind(description: "cannotConnect")
        /// The TLS handshake failed, or the server's certificate is not trusted.
        public static let tls: Kind = Kind(description: "tls")
        /// The request outlasted ``HTTPRequest/timeout``.
        public static let timedOut: Kind = Kind(description: "timedOut")
        /// The body outgrew ``HTTPRequest/maximumSize``, or the headers outgrew 256 KiB.
        public static let tooLarge: Kind = Kind(description: "tooLarge")
        /// There were more redirects than ``HTTPRequest/maximumRedirects``.
        public static let tooManyRedirects: Kind = Kind(description: "tooManyRedirects")
        /// A redirect pointed to something other than an `http` or `https` URL.
        public static let badRedirect: Kind = Kind(description: "badRedirect")
        /// The connection broke, or what the server sent was cut short or made no sense.
        public static let transferFailed: Kind = Kind(description: "transferFailed")
        /// A download was answered with a status outside 200 to 299.
        public static let unsuccessfulStatus: Kind = Kind(description: "unsuccessfulStatus")
        /// A download could not be written to its file.
        public static let cannotSave: Kind = Kind(description: "cannotSave")
    }

    /// The sort of failure.
    public let kind: Kind
    /// The URL that was asked for.
    public let url: URL
    /// The cause in words. If redirects were followed, it also says where they had led.
    public let reason: String

    /// The URL, without its password, and the reason.
    public var description: String { "\(url.withoutPassword): \(reason)" }

    /// The same as ``description``.
    public var errorDescription: String? { description }
}
