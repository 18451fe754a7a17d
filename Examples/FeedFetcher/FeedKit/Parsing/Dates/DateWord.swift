/// A word of an English date, which is what the feed formats ask for.
enum DateWord {
    case month(Int)
    case weekday
    /// Minutes east of UTC.
    case zone(Int)
    /// Says nothing, as the "th" of "5th".
    case filler

    init?(_ word: some Collection<UInt8>) {
        guard let key: UInt64 = Self.key(word), let known: DateWord = Self.all[key] else { return nil }
        self = known
    }

    static let months: [String] = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
        "december",
    ]
    private static let weekdays: [String] = [
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
    ]

    /// Where a name has several owners it has RFC 822's meaning, or else the commonest.
    private static let zones: [String: Int] = [
        "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420,
        "mdt": -360, "pst": -480, "pdt": -420, "akst": -540, "akdt": -480, "hst": -600, "ast": -240, "adt": -180,
        "nst": -210, "ndt": -150, "brt": -180, "art": -180, "bst": 60, "west": 60, "cet": 60, "met": 60, "mez": 60,
        "wat": 60, "cest": 120, "mest": 120, "mesz": 120, "eet": 120, "sast": 120, "cat": 120, "eest": 180, "msk": 180,
        "eat": 180, "msd": 240, "pkt": 300, "ist": 330, "ict": 420, "wib": 420, "hkt": 480, "sgt": 480, "awst": 480,
        "pht": 480, "jst": 540, "kst": 540, "acst": 570, "acdt": 630, "aest": 600, "aedt": 660, "nzst": 720,
        "nzdt": 780, "brst": -120, "clt": -240, "clst": -180, "cot": -300, "pet": -300, "hdt": -540, "idt": 180,
        "trt": 180,
        "irst": 210, "npt": 345, "myt": 480, "wita": 480,
    ]

    /// The other owners of such names, by the language or the region of a feed.
    private static let localZones: [String: [Substring: Int]] = [
        "cst": ["zh": 480, "zho": 480, "chi": 480, "cn": 480, "tw": 480, "mo": 480, "cu": -300], "cdt": ["cu": -240],
        "ist": ["he": 120, "iw": 120, "il": 120, "ga": 60, "ie": 60], "bst": ["bn": 360, "bd": 360],
        "pst": ["fil": 480, "tl": 480, "ph": 480, "ur": 300, "pk": 300],
        "ast": ["ar": 180, "sa": 180, "iq": 180, "qa": 180, "kw": 180],
        "mst": ["ms": 480],
    ]

    static func hasSeveralOwners(_ zone: String) -> Bool { localZones[zone] != nil }

    /// Minutes east of UTC, if a tag such as `zh-CN` or `en-IE` gives the name a meaning of its own.
    static func offset(ofZone name: String, in language: String) -> Int? {
        let parts: [Substring] = language.lowercased().split { !$0.isLetter }
        // As a region, AR is Argentina.
        return (parts.prefix(1) + parts.dropFirst().filter { $0 != "ar" }).lazy.compactMap { localZones[name]?[$0] }
            .first
    }

    /// A month or a weekday may be cut anywhere after its third letter.
    private static let all: [UInt64: DateWord] = {
        var words: [UInt64: DateWord] = [:]
        for (index, name): (Int, String) in (months + weekdays).enumerated() {
            for length: Int in 3...name.count {
                words[key(name.utf8.prefix(length))!] = index < 12 ? .month(index + 1) : .weekday
            }
        }
        for (name, offset): (String, Int) in zones { words[key(name.utf8)!] = .zone(offset) }
        for name: String in ["t", "st", "nd", "rd", "th", "of", "at"] { words[key(name.utf8)!] = .filler }
        return words
    }()

    /// Five bits for each letter, in either case, so that looking a word up makes no string.
    private static func key(_ word: some Collection<UInt8>) -> UInt64? {
        guard word.count <= 12, word.allSatisfy(\.isLetter) else { return nil }
        return word.reduce(0) { $0 << 5 | UInt64($1 & 0x1F) }
    }
}
