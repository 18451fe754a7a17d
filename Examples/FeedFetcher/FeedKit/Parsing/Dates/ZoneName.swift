import Foundation
import Synchronization

/// What the words after a clock say of its zone, where they are not one of the abbreviations in ``DateWord``.
enum ZoneName {
    /// They name no zone, or only one that ``DateReader`` has read itself.
    case absent
    /// The moment that the clock's reading is in the zone that they name.
    case moment(Int)
    case unknown

    /// Words for "o'clock", as keys of ``DateLanguage``. The locale data has no list of them.
    private static let clockWords: Set<String> = Set(
        "h hs hr hrs hours min horas heures ore uhr uur kl klo hod godz sati val kor o clock ч час น बजे 분".split(
            separator: " "
        )
        .map { DateLanguage.key(String($0)) })

    /// Names that sites often write and the locale data lacks.
    private static let aliases: [String: String] = [
        "мск": "Europe/Moscow", "北京时间": "Asia/Shanghai", "eastern": "ET", "central": "CT", "mountain": "MT",
        "pacific": "PT",
    ]

    /// By language. Making one takes a moment, and so does its first reading.
    private static let formatters: Mutex<[String: [DateFormatter]]> = Mutex([:])

    /// `text` runs from the first such word to the end of the date. `reading` is the clock's, taken as UTC.
    init(_ text: String, reading: Int, language: DateLanguage?, endsDate: Bool) {
        var words: [Substring] = text.prefix { !($0.isASCII && $0.isNumber) }.split {
            !$0.unicodeScalars.allSatisfy(\.isInWord)
        }
        while let word: Substring = words.first, Self.clockWords.contains(DateLanguage.key(String(word))) {
            words.removeFirst()
        }
        guard let first: Substring = words.first, let last: Substring = words.last, DateWord(first.utf8) == nil else {
            self = .absent
            return
        }
        let rest: Substring = text[first.startIndex...]
        // A name from the zone database may hold digits and signs, as Etc/GMT+5 does.
        let identifier: Substring = rest.prefix { $0.isLetter || $0.isNumber || "/_+-".contains($0) }
        let name: Substring = identifier.contains("/") ? identifier : rest[..<last.endIndex]
        if let moment: Int = Self.moment(of: reading, in: String(name), language: language) {
            self = .moment(moment)
        } else if !endsDate, first.count < 2 || !first.allSatisfy(\.isUppercase), !name.contains("/") {
            // Between a clock and its day stand weekdays and words such as "on".
            self = .absent
        } else {
            self = Self.tellOfTheDay(words, language: language) ? .absent : .unknown
        }
    }

    /// Chinese and Japanese put the zone before the clock. Its name ends in a word for "time".
    static func mayPrecedeClock(_ word: ArraySlice<UInt8>) -> Bool {
        word.first.map { $0 >= 0x80 } == true && ["时间", "時間", "標準時"].contains(where: word.string.hasSuffix)
    }

    /// Whether the words are a weekday or a half of the day, with nothing after that but a zone that is known.
    private static func tellOfTheDay(_ words: [Substring], language: DateLanguage?) -> Bool {
        let key: String = DateLanguage.key(words.prefix { DateWord($0.utf8) == nil }.joined())
        if let language, language.isAfternoon[key] != nil || language.wholeWeekdays.contains(key) { return true }
        // Short Latin words mean too many other things to be looked for in every language.
        guard key.count > 4 || key.unicodeScalars.contains(where: { $0.value > 0x36F }) else { return false }
        return DateLanguage.common.contains { $0.isAfternoon[key] != nil || $0.wholeWeekdays.contains(key) }
    }

    /// Asks the locale data, which knows summer time and names such as Europe/Helsinki, "Pacific Time" and "OEZ".
    private static func moment(of reading: Int, in name: String, language: DateLanguage?) -> Int? {
        let name: String = aliases[name.lowercased()] ?? name
        let text: String = "\(Timestamp(seconds: reading).description.dropLast()) \(name)"
        return formatters.withLock { (known: inout [String: [DateFormatter]]) in
            for code: String in [language?.code, "en"].compactMap({ $0 }).withoutRepeats() {
                if known[code] == nil {
                    known[code] = ["VV", "zzzz", "vvvv", "z", "v"].map { formatter(zone: $0, language: code) }
                }
                for formatter: DateFormatter in known[code] ?? [] {
                    if let date: Date = formatter.date(from: text) { return Int(date.timeIntervalSince1970) }
                }
            }
            return nil
        }
    }

    private static func formatter(zone pattern: String, language: String) -> DateFormatter {
        let formatter: DateFormatter = DateFormatter()
        formatter.locale = Locale(identifier: language)
        formatter.calendar = Calendar(identifier: .gregorian)
        formatter.dateFormat = "yyyy-MM-dd'T'HH:mm:ss " + pattern
        return formatter
    }
}
