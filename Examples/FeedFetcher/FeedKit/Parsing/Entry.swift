/// One article of a feed. Every text but `content` is a single line with no control characters.
package struct Entry: Sendable, Equatable {
    package struct Enclosure: Sendable, Equatable {
        package var url: String
        package var type: String?
        package var length: Int?
    }

    /// The feed's own guid or id.
    package var id: String?
    package var title: String?
    package var link: String?
    package var published: Timestamp?
    package var author: String?
    package var categories: [String] = []
    /// HTML as the feed gave it, but with absolute links and no control characters.
    package var content: String?
    package var enclosure: Enclosure?
}

extension [Entry.Enclosure] {
    /// The first recording, else the first that is no picture. Cover art often comes before the episode.
    var foremost: Entry.Enclosure? {
        func rank(_ file: Entry.Enclosure) -> Int {
            let kind: Substring? = file.type?.lowercased().prefix { $0 != "/" }
            if kind == "audio" || kind == "video" { return 0 }
            let suffix: String = Link.url(file.url)?.pathExtension.lowercased() ?? ""
            if ["mp3", "m4a", "aac", "ogg", "opus", "flac", "wav", "mp4", "m4v", "webm"].contains(suffix) { return 0 }
            return kind == "image" || ["jpg", "jpeg", "png", "gif", "webp", "avif", "svg"].contains(suffix) ? 2 : 1
        }
        return self.min { rank($0) < rank($1) }
    }
}
