import Foundation

/// One redirect that a request followed.
public struct HTTPRedirect: Sendable, Equatable {
    /// 301, 302, 303, 307 or 308.
    public let status: Int
    /// The URL that answered with the redirect.
    public let source: URL
    /// The URL that it pointed to.
    public let destination: URL

    /// Whether the server said that the move is for good, with 301 or 308.
    public var isPermanent: Bool { status == 301 || status == 308 }

    static let statuses: Set<Int> = [301, 302, 303, 307, 308]
}

extension HTTPRequest {
    /// Any header can be a credential (`X-API-Key`, say), so only these, which never are, go on to another origin.
    private static let harmlessHeaders: Set<String> = [
        "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "content-encoding",
        "content-language", "content-type", "if-match", "if-modified-since", "if-none-match", "if-range",
        "if-unmodified-since", "pragma", "range", "user-agent",
    ]

    /// Becomes the request to make next, after a redirect to `location`.
    mutating func follow(_ location: [UInt8], status: Int) throws(HTTPFailure) -> HTTPRedirect {
        guard let source: CurlURL = CurlURL(target), let next: CurlURL = source.following(location),
            let destination: URL = next.url, destination.isHTTP
        else {
            let text: String = String(decoding: location, as: UTF8.self)
            throw HTTPFailure(.badRedirect, "redirected to \(text.debugDescription), not an http or https URL")
        }
        let redirect: HTTPRedirect = HTTPRedirect(status: status, source: url, destination: destination)
        (url, redirectedTarget) = (destination, next.text)
        if !next.hasSameOrigin(as: source) { headers.keepOnly(lowercasedNames: Self.harmlessHeaders) }
        let becomesGet: Bool = status == 303 ? method != "HEAD" : status < 303 && method == "POST"
        if becomesGet {
            (method, body, upload) = ("GET", nil, nil)
            for name: String in ["Content-Type", "Content-Encoding", "Content-Language", "Transfer-Encoding"] {
                headers[name] = nil
            }
        }
        return redirect
    }
}
