import Glibc

/// A moment, to the second.
package struct Timestamp: Sendable, Hashable, CustomStringConvertible {
    /// Since 1970 began in UTC.
    package var seconds: Int

    package init(seconds: Int) { self.seconds = seconds }

    static var now: Timestamp { Timestamp(seconds: time(nil)) }

    /// The zero of a clock, in any zone, which generators write for "no date": Unix's, and that of 1900.
    var isPlaceholder: Bool { abs(seconds) <= 86_400 || abs(seconds + 2_208_988_800) <= 2 * 86_400 }

    /// As `2020-01-02T03:04:05Z`.
    package var description: String {
        var moment: time_t = seconds
        var fields: tm = tm()
        gmtime_r(&moment, &fields)
        var text: [UInt8] = Array(repeating: 0, count: 40)
        let length: Int = strftime(&text, text.count, "%04Y-%m-%dT%H:%M:%SZ", &fields)
        return text.prefix(length).string
    }
}

extension Timestamp {
    /// Reads the spellings of dates that feeds use. Nil if the text is no date, or if it may be either of two.
    ///
    /// `language` is the feed's, as `fi` or `pt-BR`. It settles a name that languages use for different months.
    package init?(parsing written: String, language: String? = nil) {
        guard written.utf8.count < Self.longestDate else { return nil }
        // Templates escape the plus sign for HTML or for a URL, and accented letters too.
        let plain: String = CharacterReference.decodeAll(in: written).replacing("%2B", with: "+")
        let text: String = ForeignDate.withoutNumberedWeekday(
            plain.utf8.allSatisfy { $0 < 0x80 } ? plain : ForeignDate.simplified(plain))
        let era: DateReader.Era = Self.era(of: plain, language: language)
        var reader: DateReader = DateReader(ByteScanner(text))
        reader.era = era
        var seconds: Int? = reader.read()
        if reader.hasForeignWords {
            seconds = Self.translate(text, from: language, era: era, needsMonth: reader.isMonthInDoubt)
        }
        guard let seconds else { return nil }
        let local: Int? = reader.sharedZone.flatMap { DateWord.offset(ofZone: $0, in: language ?? "") }
        self.init(seconds: local.map { seconds + reader.offsetInSeconds - 60 * $0 } ?? seconds)
    }

    /// Reads only a date that means the same whatever the feed's language turns out to be.
    init?(parsingEnglish text: ArraySlice<UInt8>) {
        guard text.count < Self.longestDate,
            text.withUnsafeBufferPointer({ $0.isTidyASCII && !$0.contains(.ampersand) })
        else { return nil }
        var reader: DateReader = DateReader(ByteScanner(text))
        guard let seconds: Int = reader.read(), !reader.hasForeignWords, reader.sharedZone == nil else { return nil }
        self.init(seconds: seconds)
    }

    private static let longestDate: Int = 200

    private static func era(of text: String, language: String?) -> DateReader.Era {
        if text.unicodeScalars.contains(where: { (0xE01...0xE5B).contains($0.value) }) { return .buddhist }
        return ["th", "tha"].contains(language?.prefix { $0.isLetter }.lowercased()) ? .buddhistIfLate : .common
    }

    private static func translate(_ text: String, from language: String?, era: DateReader.Era, needsMonth: Bool) -> Int?
    {
        var date: ForeignDate = ForeignDate(text, language: language)
        let month: Int? = needsMonth ? date.takeMonth() : nil
        if needsMonth && month == nil { return nil }
        var reader: DateReader = DateReader(ByteScanner(date.text), month: month, isAfternoon: date.isAfternoon)
        reader.era = era
        guard let seconds: Int = reader.read() else { return nil }
        // An offset in digits needs no name, but Etc/GMT+5 is a name, and is west of Greenwich.
        guard let (words, endsDate): (String, Bool) = reader.possibleZone,
            reader.numericOffset == nil || words.hasPrefix("Etc/")
        else { return seconds }
        switch ZoneName(words, reading: seconds + reader.offsetInSeconds, language: date.language, endsDate: endsDate) {
        case .absent: return seconds
        case .moment(let moment): return moment
        case .unknown: return nil
        }
    }
}
