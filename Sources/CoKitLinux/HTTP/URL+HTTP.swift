import Foundation

extension URL {
    var isHTTP: Bool { (hasScheme("http") || isHTTPS) && host(percentEncoded: true)?.isEmpty == false }

    var isHTTPS: Bool { hasScheme("https") }

    private func hasScheme(_ name: String) -> Bool {
        scheme.map { HTTPHeaders.sameName($0, name) } == true
    }

    /// The URL as it may appear in a log.
    var withoutPassword: String {
        guard var parts: URLComponents = URLComponents(url: self, resolvingAgainstBaseURL: true),
            parts.percentEncodedPassword != nil
        else { return absoluteString }
        parts.password = "***"
        return parts.string ?? ""
    }
}
