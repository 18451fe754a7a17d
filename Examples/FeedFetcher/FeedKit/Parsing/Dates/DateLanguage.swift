import Foundation
import Synchronization

/// The words that one language uses in dates, in any of its regions and scripts, from Foundation's locale data.
final class DateLanguage: Sendable {
    /// As `pt`.
    let code: String
    /// Each name has the months that it can mean.
    let months: [String: Set<Int>]
    /// The same for how the names begin, from three letters on.
    let shortenedMonths: [String: Set<Int>]
    let wholeWeekdays: Set<String>
    /// With how they begin, from two letters on.
    let weekdays: Set<String>
    /// Whether each word for "a.m." or "p.m." is the second.
    let isAfternoon: [String: Bool]

    /// The language of a tag such as `pt-BR`, or nil if there is no data on it.
    static func named(_ tag: String) -> DateLanguage? {
        let written: String = String(tag.prefix { $0.isLetter }).lowercased()
        let code: String = written.count == 3 ? Locale.LanguageCode(written).identifier(.alpha2) ?? written : written
        guard let identifiers: [String] = locales[code] else { return nil }
        return loaded.withLock { (languages: inout [String: DateLanguage]) in
            if languages[code] == nil { languages[code] = DateLanguage(code: code, locales: identifiers) }
            return languages[code]
        }
    }

    /// Those that have a two-letter code, which nearly all of the web is written in. Loading them takes a moment.
    static let common: [DateLanguage] = locales.keys.filter { $0.count == 2 }.compactMap(named)
    static let rare: [DateLanguage] = locales.keys.filter { $0.count != 2 }.compactMap(named)

    /// How words are compared: without case, accents, spaces or punctuation.
    static func key(_ name: String) -> String {
        let folded: String = name.folding(options: [.caseInsensitive, .diacriticInsensitive], locale: nil)
        return String(folded.replacing("ı", with: "i").unicodeScalars.filter { $0.isInWord || $0.isASCIIDigit })
    }

    /// The locale data lists names without the ending that Basque adds in a date, or the letter that Hebrew puts first.
    func months(inflectedAs word: String) -> Set<Int>? {
        guard !word.utf8.contains(where: \.isDigit) else { return nil }
        if word.first?.isASCII == false, word.count > 3, let found: Set<Int> = months[String(word.dropFirst())] {
            return found
        }
        return (1...3).lazy.filter { word.count - $0 >= 5 }.compactMap { self.months[String(word.dropLast($0))] }.first
    }

    private static let locales: [String: [String]] = Dictionary(grouping: Locale.availableIdentifiers) {
        String($0.prefix { $0 != "_" })
    }
    private static let loaded: Mutex<[String: DateLanguage]> = Mutex([:])

    private init(code: String, locales: [String]) {
        self.code = code
        var names: [String: Set<Int>] = [:]
        var days: Set<String> = []
        var halves: [String: Bool] = [:]
        for identifier: String in locales {
            var calendar: Calendar = Calendar(identifier: .gregorian)
            calendar.locale = Locale(identifier: identifier)
            for list: [String] in [
                calendar.monthSymbols, calendar.shortMonthSymbols, calendar.standaloneMonthSymbols,
                calendar.shortStandaloneMonthSymbols,
            ] {
                for (month, name): (Int, String) in zip(1..., list) { names[name, default: []].insert(month) }
            }
            days.formUnion(calendar.weekdaySymbols + calendar.shortWeekdaySymbols)
            (halves[calendar.amSymbol], halves[calendar.pmSymbol]) = (false, true)
        }
        // Windows shortens March in German its own way.
        if locales.contains("de") { names["Mrz"] = [3] }
        // Only Morocco shortens "juin" to "jui", which elsewhere may as well be "juillet".
        if locales.contains("fr") { names["jui"] = [6, 7] }
        months = Dictionary(names.map { (Self.key($0), $1) }) { $0.union($1) }
        shortenedMonths = Dictionary(
            months.flatMap { (name: String, months: Set<Int>) in Self.beginnings(of: name, from: 3).map { ($0, months) }
            }
        ) { $0.union($1) }
        wholeWeekdays = Set(days.map(Self.key))
        weekdays = Set(wholeWeekdays.flatMap { Self.beginnings(of: $0, from: 2) })
        isAfternoon = Dictionary(halves.map { (Self.key($0), $1) }) { (first: Bool, _) in first }
    }

    private static func beginnings(of name: String, from shortest: Int) -> [String] {
        stride(from: shortest, through: name.count, by: 1).map { String(name.prefix($0)) }
    }
}

extension Unicode.Scalar {
    var isASCIIDigit: Bool { isASCII && UInt8(value).isDigit }

    /// A letter, or a mark that belongs to one.
    var isInWord: Bool { properties.isAlphabetic || properties.isGraphemeExtend }
}
