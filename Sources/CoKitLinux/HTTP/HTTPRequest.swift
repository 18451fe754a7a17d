import Foundation

/// What to ask a server for, and the limits on its answer.
public struct HTTPRequest: Sendable {
    /// An `http` or `https` URL. A user name and password in it are sent by Basic authentication.
    public var url: URL
    /// Any method, such as `GET`, `PUT` or `PROPFIND`. One that is not known to be idempotent, such as `POST` or
    /// `PATCH`, is never sent again when its connection closes without an answer.
    public var method: String
    /// Sent as given, in place of the client's own. `Content-Length` is always worked out from the body.
    public var headers: HTTPHeaders
    /// What to send, if anything.
    public var body: Data?
    /// A body to send from a file or a generator, in place of ``body``.
    public var upload: HTTPUpload?
    /// The time allowed for everything: name lookup, connecting, every redirect and the whole body. Nil for no limit.
    public var timeout: Duration?
    /// The most bytes that the response body may have after decompression. Nil for no limit.
    public var maximumSize: Int?
    /// How many redirects to follow before failing. With 0, a redirect is returned as the response.
    public var maximumRedirects: Int
    /// Whether cookies that a redirect sets are sent on this request's later steps, as a browser would send them.
    /// They are forgotten when the request ends.
    public var keepsCookies: Bool = false

    /// How many seconds the server may stay silent, which is what `URLRequest` means by a timeout.
    var silenceLimit: Int?
    /// Where a redirect pointed, in the server's own spelling, which `url` may not be able to hold.
    var redirectedTarget: String?

    /// The URL as libcurl is given it.
    var target: String { redirectedTarget ?? url.absoluteString }

    /// Servers refuse some methods without a length, even when there is nothing to send.
    var statesLength: Bool {
        method != "HEAD" && (body != nil || method == "POST" || method == "PUT" || method == "PATCH")
    }

    /// Whether sending it twice has the effect of sending it once.
    var isIdempotent: Bool { Self.idempotentMethods.contains(method) }

    static let idempotentMethods: [String] = [
        "GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE", "PROPFIND", "REPORT", "SEARCH", "QUERY",
    ]

    /// Makes a request. Nothing is checked until it is sent.
    public init(
        _ url: URL, method: String = "GET", headers: HTTPHeaders = [:], body: Data? = nil,
        timeout: Duration? = .seconds(60), maximumSize: Int? = 256 << 20, maximumRedirects: Int = 10
    ) {
        self.url = url
        self.method = method
        self.headers = headers
        self.body = body
        self.timeout = timeout
        self.maximumSize = maximumSize
        self.maximumRedirects = maximumRedirects
    }

    /// libcurl writes the method and the headers to the wire as they are, so a line break would start a new field.
    func validate() throws(HTTPFailure) {
        guard url.isHTTP else { throw HTTPFailure(.invalidRequest, "not an http or https URL with a host") }
        guard Self.isToken(method) else {
            throw HTTPFailure(.invalidRequest, "\(method.debugDescription) is not a method")
        }
        if method == "HEAD", body?.isEmpty == false || upload != nil {
            throw HTTPFailure(.invalidRequest, "a HEAD request cannot have a body")
        }
        if body != nil, upload != nil {
            throw HTTPFailure(.invalidRequest, "a request cannot have both a body and an upload")
        }
        for field: HTTPHeaders.Field in headers.fields {
            guard Self.isToken(field.name) else {
                throw HTTPFailure(.invalidRequest, "\(field.name.debugDescription) is not a header name")
            }
            // The search stops at a NUL too, since that ends a C string.
            if field.value.withCString({ strcspn($0, "\r\n") }) != field.value.utf8.count {
                throw HTTPFailure(.invalidRequest, "the value of \(field.name) holds a line break or a NUL")
            }
        }
    }

    private static func isToken(_ text: String) -> Bool {
        !text.isEmpty && text.utf8.allSatisfy { $0 < 128 && (tokenCharacters >> $0) & 1 == 1 }
    }

    /// A bit for each ASCII character.
    private static let tokenCharacters: UInt128 = (UInt8(0x21)...0x7E)
        .filter { !#""(),/:;<=>?@[\]{}"#.utf8.contains($0) }.reduce(0) { $0 | (1 << $1) }
}
