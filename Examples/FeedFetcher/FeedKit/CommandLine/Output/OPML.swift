/// Writes subscriptions as OPML 2.0.
enum OPML {
    static func lines(for feeds: [Subscription]) -> [String] {
        [
            #"<?xml version="1.0" encoding="UTF-8"?>"#, #"<opml version="2.0">"#,
            "  <head><title>Subscriptions</title></head>", "  <body>",
        ]
            + outlines(for: feeds, depth: 0) + ["  </body>", "</opml>"]
    }

    /// `feeds` are those within one folder, which is `depth` folders deep.
    private static func outlines(for feeds: [Subscription], depth: Int) -> [String] {
        let indent: String = String(repeating: "  ", count: depth + 2)
        let groups: [String?: [Subscription]] = Dictionary(grouping: feeds) { $0.folder.dropFirst(depth).first }
        var lines: [String] = groups[nil, default: []].map { (feed: Subscription) in
            let name: String = feed.title ?? feed.url
            return indent + "<outline"
                + attributes(["type": "rss", "text": name, "title": name, "xmlUrl": feed.url, "htmlUrl": feed.link])
                + "/>"
        }
        for folder: String in groups.keys.compactMap({ $0 }).sorted() {
            lines.append(indent + "<outline" + attributes(["text": folder, "title": folder]) + ">")
            lines += outlines(for: groups[folder, default: []], depth: depth + 1)
            lines.append(indent + "</outline>")
        }
        return lines
    }

    private static func attributes(_ pairs: KeyValuePairs<String, String?>) -> String {
        pairs.compactMap { (name: String, value: String?) in value.map { " \(name)=\"\(escaped($0))\"" } }
            .joined()
    }

    private static func escaped(_ value: String) -> String {
        value.withoutControls.escapedForMarkup.unicodeScalars.map { $0.steersDirection ? "&#\($0.value);" : String($0) }
            .joined()
    }
}
