import Foundation

extension URL {
    var isHTTP: Bool {
        (isHTTPS || scheme?.lowercased() == "http") && host(percentEncoded: true)?.isEmpty == false
    }

    var isHTTPS: Bool { scheme?.lowercased() == "https" }

    /// The URL as it may appear in a log.
    var withoutPassword: String {
        guard var parts: URLComponents = URLComponents(url: self, resolvingAgainstBaseURL: true),
            parts.percentEncodedPassword != nil
        else { return absoluteString }
        parts.password = "***"
        return parts.string ?? ""
    }

    func hasSameOrigin(as other: URL) -> Bool {
        isHTTPS == other.isHTTPS && effectivePort == other.effectivePort
            && host(percentEncoded: true)?.lowercased() == other.host(percentEncoded: true)?.lowercased()
    }

    /// Where a `Location` header points. Servers send spaces and other raw characters in it, beside proper escapes.
    func resolving(location: String) -> URL? {
        // Given one character to escape, `URL(string:)` would also escape every percent sign around it.
        let authorityEnd: String.Index =
            location.range(of: "^([A-Za-z]+:)?//[^/?#]*", options: .regularExpression)?.upperBound
            ?? location.startIndex
        let rest: String? = location[authorityEnd...]
            .addingPercentEncoding(withAllowedCharacters: CharacterSet.urlQueryAllowed.union(["%", "#"]))
        return rest.flatMap { URL(string: location[..<authorityEnd] + $0, relativeTo: self) }?.absoluteURL
    }

    private var effectivePort: Int { port ?? (isHTTPS ? 443 : 80) }
}
