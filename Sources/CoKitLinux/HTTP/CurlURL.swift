import CCurl
import Foundation

/// A URL as libcurl reads and sends it. `URL` cannot hold every one: it escapes a lone `%`, and with it all others.
final class CurlURL {
    private let handle: OpaquePointer

    private init(owning handle: OpaquePointer) {
        self.handle = handle
    }

    convenience init?(_ text: String) {
        guard let handle: OpaquePointer = curl_url() else { return nil }
        self.init(owning: handle)
        guard set(CURLUPART_URL, text) else { return nil }
    }

    deinit {
        curl_url_cleanup(handle)
    }

    var text: String { self[CURLUPART_URL] ?? "" }

    /// The same for Foundation, with only those characters escaped that `URL` cannot hold.
    var url: URL? {
        func escaped(_ part: CURLUPart, after mark: String = "") -> String {
            guard let text: String = self[part] else { return "" }
            return mark
                + (text.replacingOccurrences(of: "%(?![0-9A-Fa-f]{2})", with: "%25", options: .regularExpression)
                    .addingPercentEncoding(withAllowedCharacters: CharacterSet.urlQueryAllowed.union(["%"])) ?? "")
        }
        let login: String = escaped(CURLUPART_USER) + escaped(CURLUPART_PASSWORD, after: ":")
        let authority: String =
            (login.isEmpty ? "" : login + "@") + (self[CURLUPART_HOST] ?? "") + escaped(CURLUPART_PORT, after: ":")
        return URL(
            string: escaped(CURLUPART_SCHEME) + "://" + authority + escaped(CURLUPART_PATH)
                + escaped(CURLUPART_QUERY, after: "?") + escaped(CURLUPART_FRAGMENT, after: "#"))
    }

    /// Where a `Location` header points. The user name and password go along if, and only if, the origin stays.
    func following(_ location: [UInt8]) -> CurlURL? {
        // Servers send spaces and bytes of any encoding. Each is escaped by itself, and nothing else is touched.
        let reference: String = location.map {
            (0x21...0x7E).contains($0) ? String(UnicodeScalar($0)) : String(format: "%%%02X", $0)
        }.joined()
        guard let next: CurlURL = curl_url_dup(handle).map(CurlURL.init(owning:)),
            next.set(CURLUPART_USER, nil), next.set(CURLUPART_PASSWORD, nil), next.set(CURLUPART_URL, reference)
        else { return nil }
        guard next.hasSameOrigin(as: self), next[CURLUPART_USER] == nil else { return next }
        return [CURLUPART_USER, CURLUPART_PASSWORD].allSatisfy { next.set($0, self[$0]) } ? next : nil
    }

    func hasSameOrigin(as other: CurlURL) -> Bool {
        [CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_ZONEID].allSatisfy {
            self[$0]?.lowercased() == other[$0]?.lowercased()
        } && self[CURLUPART_PORT, flags: CURLU_DEFAULT_PORT] == other[CURLUPART_PORT, flags: CURLU_DEFAULT_PORT]
    }

    private subscript(part: CURLUPart, flags flags: Int32 = 0) -> String? {
        var text: UnsafeMutablePointer<CChar>?
        guard curl_url_get(handle, part, &text, UInt32(flags)) == CURLUE_OK, let text else { return nil }
        defer { curl_free(text) }
        return String(cString: text)
    }

    private func set(_ part: CURLUPart, _ text: String?) -> Bool {
        curl_url_set(handle, part, text, 0) == CURLUE_OK
    }
}
