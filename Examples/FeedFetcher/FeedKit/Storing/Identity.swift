/// The one rule for whether two entries are the same article.
///
/// No field can be trusted alone: feeds reuse ids, link every entry to the home page, and stamp all with the time of the
/// request. So all six are weighed. In doubt two entries are different, since a duplicate harms less than a loss.
struct Identity {
    /// A known article that an entry has been found to be.
    struct Match {
        var known: Int
        /// They share more than an id and a date, which two feeds may have in common by chance.
        var isCertain: Bool
        var isIdentical: Bool
    }

    private struct Pair {
        var entry: Int
        var known: Int
        /// Includes the fields that have `moved`. A field that either lacks is in no set.
        var same: Set<Field> = []
        /// Only the folders of its addresses differ, as when a feed with relative links has moved.
        var moved: Set<Field> = []
        var changed: Set<Field> = []

        var changeCount: Int { changed.count + (moved.isEmpty ? 0 : 1) }
        var isCertain: Bool {
            let exact: Set<Field> = same.subtracting(moved)
            if changed.isSubset(of: [.id, .date]) { return !exact.isSubset(of: [.id, .date]) }
            return changed.count == 1 && exact.count >= 3 && !exact.isDisjoint(with: [.title, .text])
        }
        /// Fewer changes first, then the weightier agreement, then the later article.
        var rank: (Int, Int, Int, Int) { (changeCount, -same.reduce(0) { $0 + 1 << $1.rawValue }, -known, entry) }
    }

    private typealias Field = Fingerprint.Field

    /// A value that more entries than this have in common points to none of them. It also keeps the work linear.
    private static let crowd: Int = 32

    private let entries: [Fingerprint]
    private let known: [Fingerprint]
    private let isRetouched: (_ entry: Int, _ known: Int) throws -> Bool
    private let entriesByValue: Fingerprint.Index
    private let knownByValue: Fingerprint.Index

    /// Says which of the `known` articles, oldest first, each entry of one document is. Nil is a new article.
    ///
    /// `isRetouched` is asked about two texts that differ; see ``isRetouch(of:to:)``.
    static func match(
        _ entries: [Fingerprint], with known: [Fingerprint],
        isRetouched: @escaping (_ entry: Int, _ known: Int) throws -> Bool
    ) throws -> [Match?] {
        var unclaimed: [Fingerprint: [Int]] = Dictionary(grouping: known.indices) { known[$0] }
        let identical: [Match?] = entries.map { (entry: Fingerprint) in
            let saysMuch: Bool = [.title, .link, .text, .enclosure].contains { entry[$0] != nil }
            return unclaimed[entry]?.popLast().map { Match(known: $0, isCertain: saysMuch, isIdentical: true) }
        }
        guard identical.contains(where: { $0 == nil }), !known.isEmpty else { return identical }
        let identity: Identity = Identity(entries, known, isRetouched)
        let pairs: [Pair] = try identity.pairs(beside: identical)
        if identity.idsAreReused(judgingBy: pairs, beside: identical) {
            return try match(entries.map(\.withoutID), with: known.map(\.withoutID), isRetouched: isRetouched)
        }
        var matches: [Match?] = identical
        for pair: Pair in pairs {
            matches[pair.entry] = Match(known: pair.known, isCertain: pair.isCertain, isIdentical: false)
        }
        return matches
    }

    /// Whether a text has only been added to or corrected in one small place. New figures are news, and no correction.
    static func isRetouch(of oldText: String, to newText: String) -> Bool {
        let (old, new): ([UInt8], [UInt8]) = (Array(HTML.plainText(oldText).utf8), Array(HTML.plainText(newText).utf8))
        let head: Int = zip(old, new).prefix { $0 == $1 }.count
        let tail: Int = zip(old[head...].reversed(), new[head...].reversed()).prefix { $0 == $1 }.count
        let around: ArraySlice<UInt8> = old.dropFirst(max(head - 1, 0)).dropLast(max(tail - 1, 0))
        // Texts that read alike differ in their pictures or links, which may be all that they have to say.
        return old != new && !old.isEmpty && (old.count - head - tail) * 10 <= old.count
            && !around.contains(where: \.isDigit)
    }

    private init(_ entries: [Fingerprint], _ known: [Fingerprint], _ isRetouched: @escaping (Int, Int) throws -> Bool) {
        (self.entries, self.known, self.isRetouched) = (entries, known, isRetouched)
        (entriesByValue, knownByValue) = (Fingerprint.Index(entries), Fingerprint.Index(known))
    }

    /// The likeliest pairs among the entries and articles that are left, each in one pair at most.
    private func pairs(beside identical: [Match?]) throws -> [Pair] {
        var claimed: Set<Int> = Set(identical.compactMap { $0?.known })
        var candidates: [Pair] = []
        for entry: Int in entries.indices where identical[entry] == nil {
            let near: [Int] = Field.allCases.flatMap {
                knownByValue.sharing($0, with: entries[entry]).suffix(Self.crowd)
            }
            for article: Int in Set(near) where !claimed.contains(article) {
                let pair: Pair = try compare(entry, article)
                if isSameArticle(pair) { candidates.append(pair) }
            }
        }
        var matched: Set<Int> = []
        return candidates.sorted { $0.rank < $1.rank }.filter {
            !claimed.contains($0.known) && matched.insert($0.entry).inserted && claimed.insert($0.known).inserted
        }
    }

    private func compare(_ entry: Int, _ article: Int) throws -> Pair {
        var pair: Pair = Pair(entry: entry, known: article)
        for field: Field in Field.allCases {
            guard let new: Fingerprint.Digest = entries[entry][field],
                let old: Fingerprint.Digest = known[article][field]
            else { continue }
            if new.resembles(old) { pair.same.insert(field) } else { pair.changed.insert(field) }
            if new.resembles(old) && new.exact != old.exact { pair.moved.insert(field) }
        }
        if pair.changed.contains(.text), pair.same.contains(.title), try isRetouched(entry, article) {
            pair.changed.remove(.text)
            // Under one id this is an edit, whatever the date says. Without one, it is the one change allowed.
            if !pair.same.contains(.id) { pair.moved.insert(.text) }
        }
        // One address that ends alike, such as /2024/03/index.html, is no sign of a move if the date has changed too.
        if pair.changed.contains(.date) && !pair.same.contains(.id) { pair.same.subtract(pair.moved) }
        return pair
    }

    private func isSameArticle(_ pair: Pair) -> Bool {
        let (entry, same, changed): (Fingerprint, Set<Field>, Set<Field>) = (
            entries[pair.entry], pair.same, pair.changed
        )
        // What they share must fit no other entry of the document, and to overwrite anything, no other article.
        guard !same.isEmpty, entriesByValue.isAlone(entry, in: same, among: Self.crowd),
            changed.isSubset(of: [.id, .date]) || knownByValue.isAlone(known[pair.known], in: same, among: Self.crowd)
        else { return false }
        // Another recording is another episode, unless the publisher says twice over that it is not.
        if changed.contains(.enclosure) && !same.isSuperset(of: [.id, .date]) { return false }
        if pair.changeCount <= 1 {
            if same == [.date] { return entry.hasTimeOfDay && changed.isSubset(of: [.title]) }
            return same.contains(.id) || same.count > 1 || changed.isDisjoint(with: [.link, .text])
        }
        // Several changes at once take the id, and another field that is this entry's own.
        guard same.contains(.id), tells(.id, of: entry), same.contains(where: { $0 > .date && tells($0, of: entry) })
        else { return false }
        // A new date with new text, or at a new address, is the next issue of a bulletin.
        if changed.contains(.date) { return changed == [.date, .title] && same.contains(.text) && pair.moved.isEmpty }
        return same.count > pair.changeCount || (same.count == pair.changeCount && entries.count > 1)
    }

    private func tells(_ field: Field, of entry: Fingerprint) -> Bool {
        entriesByValue.isAlone(entry, in: [field], among: Self.crowd)
    }

    /// Ids that number the entries by position show themselves in two ways: an article takes over another's id, or all
    /// the articles seem to have been rewritten at once.
    private func idsAreReused(judgingBy pairs: [Pair], beside identical: [Match?]) -> Bool {
        let hasWandered: Bool = pairs.contains { (pair: Pair) in
            pair.changed.contains(.id) && !entriesByValue.sharing(.id, with: known[pair.known]).isEmpty
        }
        let restsOnIDs: Bool = pairs.allSatisfy { (pair: Pair) in
            !pair.changed.isSubset(of: [.date]) && pair.same.contains(.id)
                && !pair.same.contains { $0 != .id && tells($0, of: entries[pair.entry]) }
        }
        return hasWandered || (entries.count > 1 && !pairs.isEmpty && restsOnIDs && identical.allSatisfy { $0 == nil })
    }
}

extension [Entry] {
    /// Drops the empty entries, and the repeats. Entries of one document that differ in any of the six fields all stay.
    func distinct() -> [Entry] {
        var ids: Set<String> = Set(minimumCapacity: count)
        for index: Int in indices { if let id: String = self[index].id { ids.insert(id) } }
        if ids.count == count { return self }
        var seen: Set<Fingerprint> = []
        return filter { $0 != Entry() && seen.insert(Fingerprint($0)).inserted }
    }
}
