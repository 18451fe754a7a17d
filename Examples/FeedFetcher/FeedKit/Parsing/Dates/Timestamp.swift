import Glibc

/// A moment, to the second.
package struct Timestamp: Sendable, Hashable, CustomStringConvertible {
    /// Since 1970 began in UTC.
    package var seconds: Int

    static var now: Timestamp { Timestamp(seconds: time(nil)) }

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
        var reader: DateReader = DateReader(text)
        var seconds: Int? = reader.read()
        if reader.hasForeignWords { seconds = Self.translate(text, from: language, needsMonth: reader.isMonthInDoubt) }
        guard let seconds else { return nil }
        self.init(seconds: seconds)
    }

    /// Reads only a date that means the same whatever the feed's language turns out to be.
    init?(parsingEnglish text: String) {
        guard text.utf8.count < Self.longestDate, text.utf8Span.isKnownASCII || text.utf8.allSatisfy({ $0 < 0x80 }),
            !text.has(.ampersand)
        else { return nil }
        var reader: DateReader = DateReader(text)
        guard let seconds: Int = reader.read(), !reader.hasForeignWords else { return nil }
        self.init(seconds: seconds)
    }

    private static let longestDate: Int = 200

    private static func translate(_ text: String, from language: String?, needsMonth: Bool) -> Int? {
        var date: ForeignDate = ForeignDate(text, language: language)
        let month: Int? = needsMonth ? date.takeMonth() : nil
        if needsMonth && month == nil { return nil }
        var reader: DateReader = DateReader(date.text, month: month, isAfternoon: date.isAfternoon)
        reader.countsBuddhistYears = text.unicodeScalars.contains { (0xE01...0xE5B).contains($0.value) }
        return reader.read()
    }
}
