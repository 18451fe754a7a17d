import Foundation

/// Gathers one response from the pieces that libcurl delivers, and enforces the limits on its size.
final class HTTPReply {
    private static let maximumHeaderSize: Int = 256 << 10
    /// A redirect's body is read only to keep the connection. Past this size a new connection is cheaper (a guess).
    private static let maximumRedirectBodySize: Int = 64 << 10

    private(set) var status: Int = 0
    private(set) var version: String = ""
    private(set) var headers: HTTPHeaders = [:]
    /// Set once the headers are complete, if this is a redirect to be followed.
    private(set) var redirectLocation: String?
    /// The limit that was passed, if any.
    private(set) var failure: HTTPFailure?

    private let maximumSize: Int
    private let followsRedirects: Bool
    private var hasAllHeaders: Bool = false
    private var headerSize: Int = 0
    private var bodySize: Int = 0
    private var body: Data = Data()

    init(to request: HTTPRequest) {
        maximumSize = request.maximumSize ?? .max
        followsRedirects = request.maximumRedirects > 0
    }

    /// How many bytes `takeBody` would return.
    var bufferedSize: Int { body.count }

    func takeBody() -> Data {
        exchange(&body, with: Data())
    }

    /// Returns whether to go on.
    func receive(headerLine line: UnsafeRawBufferPointer) -> Bool {
        headerSize += line.count
        guard headerSize <= Self.maximumHeaderSize else {
            failure = HTTPFailure(.tooLarge, "the headers are larger than \(Self.maximumHeaderSize) bytes")
            return false
        }
        if line.starts(with: "HTTP/".utf8) {
            // Also the real response after an interim one, such as 103.
            let words: [Substring] = String(decoding: line, as: UTF8.self).split(separator: " ", maxSplits: 1)
            version = String(words[0])
            status = words.last.flatMap { Int($0.drop { $0 == " " }.prefix(3)) } ?? 0
            (headers, hasAllHeaders, redirectLocation) = ([:], false, nil)
        } else if hasAllHeaders {
            // A trailer, which must not pass for a header.
        } else if line.first == UInt8(ascii: "\r") || line.first == UInt8(ascii: "\n") {
            hasAllHeaders = true
            if followsRedirects, HTTPRedirect.statuses.contains(status) {
                redirectLocation = headers.values(for: "Location").first { !$0.isEmpty }
            }
        } else {
            headers.add(line: line)
        }
        return true
    }

    /// Takes decompressed bytes, and returns whether to go on.
    func receive(body bytes: UnsafeRawBufferPointer) -> Bool {
        bodySize += bytes.count
        guard redirectLocation == nil else { return bodySize <= Self.maximumRedirectBodySize }
        guard bodySize <= maximumSize else {
            failure = HTTPFailure(.tooLarge, "the body is larger than the limit of \(maximumSize) bytes")
            return false
        }
        body.append(contentsOf: bytes)
        return true
    }

    /// Says what is wrong with a reply that libcurl found no fault in.
    var incompleteness: HTTPFailure? {
        hasAllHeaders ? nil : HTTPFailure(.transferFailed, "the connection closed in the middle of the headers")
    }
}
