import Foundation

/// A server's answer, whatever its status.
public struct HTTPResponse: Sendable {
    /// The URL that answered: the one asked for, or the end of its redirects.
    public let url: URL
    /// The status code, such as 200 or 404.
    public let status: Int
    /// The protocol that was spoken: `HTTP/1.0`, `HTTP/1.1` or `HTTP/2`.
    public let version: String
    /// As the server sent them, so `Content-Length` and `Content-Encoding` describe the body before decompression.
    public let headers: HTTPHeaders
    /// The decompressed body. Empty for a download or a stream, which deliver it in their own ways.
    public internal(set) var body: Data
    /// The redirects that led here, first to last.
    public let redirects: [HTTPRedirect]

    /// Whether the status is from 200 to 299.
    public var isSuccess: Bool { Self.successes.contains(status) }

    static let successes: Range<Int> = 200..<300
}
