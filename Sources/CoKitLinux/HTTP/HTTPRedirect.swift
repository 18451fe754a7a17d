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

    /// Any header can be a credential (`X-API-Key`, say), so only these, which never are, go on to another origin.
    private static let harmlessHeaders: Set<String> = [
        "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "content-encoding",
        "content-language", "content-type", "if-match", "if-modified-since", "if-none-match", "if-range",
        "if-unmodified-since", "pragma", "range", "user-agent",
    ]

    init(status: Int, source: URL, location: String) throws(HTTPFailure) {
        guard let destination: URL = source.resolving(location: location), destination.isHTTP else {
            throw HTTPFailure(.badRedirect, "redirected to \(location.debugDescription), not an http or https URL")
        }
        self.status = status
        self.source = source
        self.destination = destination
    }

    /// The request to make next, where `request` is the one that was redirected.
    func applied(to request: HTTPRequest) -> HTTPRequest {
        var next: HTTPRequest = request
        next.url = destination
        if !destination.hasSameOrigin(as: source) { next.headers.keepOnly(lowercasedNames: Self.harmlessHeaders) }
        let becomesGet: Bool = status == 303 ? request.method != "HEAD" : status < 303 && request.method == "POST"
        if becomesGet {
            next.method = "GET"
            next.body = nil
            for name: String in ["Content-Type", "Content-Encoding", "Content-Language", "Transfer-Encoding"] {
                next.headers[name] = nil
            }
        }
        return next
    }
}
