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
}
