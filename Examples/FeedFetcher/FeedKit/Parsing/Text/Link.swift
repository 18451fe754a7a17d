import Foundation

/// Links as feeds write them. An absolute one is never respelled, since it may identify its entry.
enum Link {
    /// Returns `reference` as it is when it is absolute, or when there is nothing to resolve it against.
    static func resolve(_ reference: String, against base: String?) -> String {
        guard !reference.hasPrefix("https://"), scheme(of: reference) == nil,
            let base: URL = base.flatMap(Limit.inheritable).flatMap({ url($0) })
        else {
            return reference
        }
        return url(reference, relativeTo: base)?.absoluteString ?? reference
    }

    static func isWeb(_ link: String) -> Bool { ["http", "https"].contains(scheme(of: link)) }

    /// `feed://host/path` and `feed:https://host/path` are how some sites link to a feed.
    static func withoutFeedScheme(_ link: String) -> String {
        guard scheme(of: link) == "feed" else { return link }
        let rest: String = String(link.dropFirst("feed:".count))
        return isWeb(rest) ? rest : "http:" + rest
    }

    /// In lower case.
    static func scheme(of link: String) -> String? {
        let name: Substring.UTF8View = link.utf8.prefix { $0.isLetter || $0.isDigit || $0.isAny(of: "+-.") }
        guard name.first?.isLetter == true, link.utf8[name.endIndex...].first == UInt8(ascii: ":") else { return nil }
        return String(Substring(name)).lowercased()
    }

    static func url(_ link: String, relativeTo base: URL? = nil) -> URL? {
        URL(string: link.utf8.allSatisfy { $0 > .space && $0 < 0x7F } ? link : escapingPath(of: link), relativeTo: base)
    }

    /// Left to itself, Foundation would escape the `%` of `a%20b c` a second time. The host is left for it to encode.
    private static func escapingPath(of link: String) -> String {
        let authority: Substring = link.prefixMatch(of: /([A-Za-z]+:)?\/\/[^\/?#]*/)?.0 ?? ""
        let rest: Substring = link.dropFirst(authority.count)
        return authority + (rest.addingPercentEncoding(withAllowedCharacters: unescaped) ?? String(rest))
    }

    private static let unescaped: CharacterSet = CharacterSet.urlQueryAllowed.union(CharacterSet(charactersIn: "%#"))
}
