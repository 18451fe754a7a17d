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
    package init?(parsing text: String) {
        var reader: DateReader = DateReader(text)
        guard let seconds: Int = reader.read() else { return nil }
        self.init(seconds: seconds)
    }
}
