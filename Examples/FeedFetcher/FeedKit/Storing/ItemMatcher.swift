/// Decides which stored item each fetched entry is, among those that have one key.
enum ItemMatcher {
    typealias Stored = (id: Int, entry: Entry)

    /// Ways to recognise an entry when a feed gives one id to several, the surest first.
    private static let traits: [@Sendable (Entry) -> [String?]] = [
        { $0.substance }, { [$0.link] }, { [$0.published?.description] }, { [$0.title] }, { [$0.content] },
    ]

    /// Returns an item id for each entry, or nil for one that is new. In doubt an entry is new, so that it overwrites nothing.
    static func match(_ entries: [Entry], with stored: [Stored]) -> [Int?] {
        if entries.count == 1 && stored.count == 1 { return [stored[0].id] }
        var matches: [Int?] = Array(repeating: nil, count: entries.count)
        var taken: Set<Int> = []
        for (rank, trait): (Int, (Entry) -> [String?]) in traits.enumerated() where taken.count < stored.count {
            let candidates: [[String?]: [Stored]] = Dictionary(grouping: stored) { trait($0.entry) }
            for (value, indices): ([String?], [Int]) in Dictionary(
                grouping: entries.indices, by: { trait(entries[$0]) })
            {
                // A trait tells only if it is present, and belongs to one entry on each side.
                guard value != [nil], indices.count == 1, matches[indices[0]] == nil,
                    let same: [Stored] = candidates[value], same.count == 1 || rank == 0,
                    taken.insert(same[0].id).inserted
                else { continue }
                matches[indices[0]] = same[0].id
            }
        }
        return matches
    }
}
