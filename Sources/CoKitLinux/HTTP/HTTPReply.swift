import Foundation

/// Gathers one response from the pieces that libcurl delivers, and enforces the limit on its headers.
final class HTTPReply {
    private static let maximumHeaderSize: Int = 256 << 10
    /// A redirect's body is read only to keep the connection. Past this size a new connection is cheaper (a guess).
    private static let maximumRedirectBodySize: Int = 64 << 10
    /// The transfer pauses when this much waits to be taken. Less pauses more often; more is held for each transfer.
    private static let bufferSize: Int = 256 << 10

    private(set) var status: Int = 0
    private(set) var version: String = ""
    private(set) var headers: HTTPHeaders = [:]
    /// Set once the headers are complete, if this is a redirect to be followed.
    private(set) var redirectLocation: [UInt8]?
    /// The limit that was passed, if any.
    private(set) var failure: HTTPFailure?

    private let followsRedirects: Bool
    private let answersHead: Bool
    private var hasAllHeaders: Bool = false
    private var headerSize: Int = 0
    private var redirectBodySize: Int = 0
    private var buffer: Data = Data()

    init(to request: HTTPRequest) {
        followsRedirects = request.maximumRedirects > 0
        answersHead = request.method == "HEAD"
    }

    /// Whether the status and the headers have come, and are not those of an interim response.
    var hasHead: Bool { hasAllHeaders && status >= 200 }

    var isHTTP1: Bool { version.utf8.starts(with: "HTTP/1".utf8) }

    var hasBytes: Bool { !buffer.isEmpty }

    var isBufferFull: Bool { buffer.count >= Self.bufferSize }

    /// Whether only the end of the connection marks the end of the body, so that a broken one looks the same.
    var endsByClosing: Bool {
        isHTTP1 && !answersHead && !headers.has("Content-Length") && ![204, 205, 304].contains(status)
            && !headers.tokens(in: "Transfer-Encoding").contains("chunked")
    }

    /// The bytes of the body that have come since the last call, not yet decompressed.
    func takeBytes() -> Data? {
        buffer.isEmpty ? nil : exchange(&buffer, with: Data())
    }

    /// Returns whether to go on.
    func receive(headerLine line: UnsafeRawBufferPointer) -> Bool {
        headerSize += line.count
        guard headerSize <= Self.maximumHeaderSize else {
            failure = HTTPFailure(.tooLarge, "the headers are larger than \(Self.maximumHeaderSize) bytes")
            return false
        }
        if hasHead {
            // A trailer, which must not pass for a header.
        } else if line.starts(with: "HTTP/".utf8) {
            // Also the real response after an interim one, such as 103.
            let word: Slice<UnsafeRawBufferPointer> = line.prefix { !HTTPHeaders.isBlank($0) }
            version = String(decoding: word, as: UTF8.self)
            let digits: Slice<UnsafeRawBufferPointer> = line[word.endIndex...].drop(while: HTTPHeaders.isBlank).prefix(
                3)
            status = Int(String(decoding: digits, as: UTF8.self)) ?? 0
            (headers, hasAllHeaders, redirectLocation) = ([:], false, nil)
        } else if line.first == UInt8(ascii: "\r") || line.first == UInt8(ascii: "\n") {
            hasAllHeaders = true
            if followsRedirects, HTTPRedirect.statuses.contains(status) {
                redirectLocation = headers.bytes(for: "Location").first { !$0.isEmpty }
            }
        } else {
            headers.add(line: line)
        }
        return true
    }

    /// Returns whether to go on.
    func receive(body bytes: UnsafeRawBufferPointer) -> Bool {
        guard redirectLocation == nil else {
            redirectBodySize += bytes.count
            return redirectBodySize <= Self.maximumRedirectBodySize
        }
        buffer.append(contentsOf: bytes)
        return true
    }

    /// Says what is wrong with a reply that libcurl found no fault in.
    var incompleteness: HTTPFailure? {
        hasAllHeaders ? nil : HTTPFailure(.transferFailed, "the connection closed in the middle of the headers")
    }
}
