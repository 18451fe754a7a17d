/// A date with words that are not English, as a row of words, numbers and what stands between them.
struct ForeignDate {
    private enum Kind {
        case word, number, separator
    }

    private typealias Judge = (languages: () -> [DateLanguage], read: (DateLanguage, String) -> Set<Int>?)

    /// The longest names have this many words and numbers, as the Gaelic "dhen t-Samhain".
    private static let longestName: Int = 3

    private var tokens: [(kind: Kind, text: String)] = []
    let language: DateLanguage?

    init(_ text: String, language tag: String?) {
        language = tag.flatMap(DateLanguage.named)
        for scalar: Unicode.Scalar in text.unicodeScalars {
            let kind: Kind = scalar.isASCIIDigit ? .number : scalar.isInWord ? .word : .separator
            if tokens.last?.kind != kind { tokens.append((kind, "")) }
            tokens[tokens.count - 1].text.unicodeScalars.append(scalar)
        }
    }

    /// What has not been taken out.
    var text: String { tokens.map(\.text).joined() }

    /// Spells digits, signs and the units of East Asian dates in ASCII. Only the mark of a month stays, as 月.
    /// Nothing is left of a date with a short year before 年, which may count from an emperor's accession.
    static func simplified(_ text: String) -> String {
        var result: String.UnicodeScalarView = String.UnicodeScalarView()
        for scalar: Unicode.Scalar in text.unicodeScalars {
            let followsDigit: Bool = result.last?.isASCIIDigit == true
            switch scalar {
            case "年" where result.reversed().prefix(while: \.isASCIIDigit).count < 4: return ""
            case "年" where followsDigit, "년" where followsDigit, "日" where followsDigit, "일" where followsDigit,
                "秒" where followsDigit, "초" where followsDigit:
                result.append(" ")
            case "時" where followsDigit, "时" where followsDigit, "시" where followsDigit, "分" where followsDigit,
                "분" where followsDigit, "：":
                result.append(":")
            case "월" where followsDigit: result.append("月")
            case "\u{2212}": result.append("-")
            case "\u{2013}" where result.last == " ": result.append("-")
            case " " where result.last == ":": break
            case _ where scalar.properties.numericType == .decimal:
                result += String(Int(scalar.properties.numericValue ?? 0)).unicodeScalars
            case _ where scalar.properties.generalCategory == .format: break
            default: result.append(scalar.isASCII || scalar.isInWord ? scalar : " ")
            }
        }
        return String(result)
    }

    /// Vietnamese counts its weekdays, as in "Th 3, 09 Jan 2024", and that number is no part of the date.
    static func withoutNumberedWeekday(_ text: String) -> String {
        var input: ByteScanner = ByteScanner(text)
        guard input.skip("t") else { return text }
        _ = input.skip("hứ") || input.skip("h")
        input.skipSpace()
        return input.next()?.isDigit == true && input.skip(",") ? input.rest.string : text
    }

    /// Takes the name of the month out of the text. Nil if there is none, or if it may be either of two.
    mutating func takeMonth() -> Int? {
        let places: [(range: ClosedRange<Int>, name: String)] = placesOfMonth()
        let leading: [String] = tokens.prefix { $0.kind != .number }.map { DateLanguage.key($0.text) }
        func whole(_ language: DateLanguage, _ name: String) -> Set<Int>? { language.months[name] }
        func wholeOrShortened(_ language: DateLanguage, _ name: String) -> Set<Int>? {
            language.months[name] ?? language.shortenedMonths[name]
        }
        func anyForm(_ language: DateLanguage, _ name: String) -> Set<Int>? {
            wholeOrShortened(language, name) ?? language.months(inflectedAs: name)
        }
        guard !places.isEmpty else { return nil }
        // The first that knows a name decides: the feed's language, those of the weekday, and then all the others.
        let judges: [Judge] = [
            ({ [language] in language.map { [$0] } ?? [] }, anyForm),
            ({ DateLanguage.common.filter { leading.contains(where: $0.weekdays.contains) } }, anyForm),
            ({ DateLanguage.common }, whole), ({ DateLanguage.rare }, whole),
            ({ DateLanguage.common }, wholeOrShortened),
        ]
        for judge: Judge in judges {
            let languages: [DateLanguage] = judge.languages()
            for (range, name): (ClosedRange<Int>, String) in places {
                let months: Set<Int> = Set(languages.flatMap { judge.read($0, name) ?? [] })
                guard !months.isEmpty else { continue }
                tokens.replaceSubrange(range, with: [(.separator, " ")])
                return months.count == 1 ? months.first : nil
            }
        }
        return places.lazy.compactMap { Self.misspelledEnglishMonth($0.name) }.first
    }

    /// Whether a word beside the clock says "p.m." or "a.m.". Nil if none does.
    var isAfternoon: Bool? {
        guard let clock: Range<Int> else { return nil }
        let before: Int? = tokens[..<clock.lowerBound].lastIndex { $0.kind != .separator }
        let after: [String] = tokens[clock.upperBound...].prefix { $0.kind != .number }.filter { $0.kind == .word }
            .map(\.text)
        let words: [String] = [after.first, after.prefix(2).joined(), before.map { tokens[$0].text }].compactMap { $0 }
        for word: String in words.map(DateLanguage.key) {
            if let half: Bool = language?.isAfternoon[word] { return half }
            // Short Latin words mean too many other things to be looked for in every language.
            guard word.unicodeScalars.contains(where: { $0.value > 0x36F }) else { continue }
            let halves: Set<Bool> = Set(DateLanguage.common.compactMap { $0.isAfternoon[word] })
            if halves.count == 1 { return halves.first }
        }
        return nil
    }

    /// The numbers that colons join.
    private var clock: Range<Int>? {
        guard let colon: Int = tokens.indices.dropFirst().first(where: { isColon($0) }) else { return nil }
        var end: Int = colon
        while end + 1 < tokens.count, isColon(end), tokens[end + 1].kind == .number { end += 2 }
        return colon - 1..<end
    }

    private func isColon(_ index: Int) -> Bool { tokens[index].text == ":" && tokens[index - 1].kind == .number }

    /// The runs of tokens that stand where a month can, the likeliest first.
    private func placesOfMonth() -> [(range: ClosedRange<Int>, name: String)] {
        let clock: Range<Int> = clock ?? 0..<0
        let parts: [Int] = tokens.indices.filter { tokens[$0].kind != .separator && !clock.contains($0) }
        let numbers: [Int] = parts.indices.filter { tokens[parts[$0]].kind == .number }
        guard let first: Int = numbers.first else { return [] }
        let next: Int = numbers.dropFirst().first ?? parts.count
        let between: Range<Int> = first + 1..<next
        var stretches: [Range<Int>] = [between]
        if tokens[parts[first]].text.count == 4, next < parts.count {
            stretches.append(next..<(numbers.dropFirst(2).first ?? parts.count))
        }
        // In "mar, 5 Foo 2024" the first word is a weekday, and in "marzo 5 del 2024" it is the month.
        if between.allSatisfy({ tokens[parts[$0]].text.count < 3 || tokens[parts[$0]].text == "del" }) {
            stretches.append(0..<first)
        }
        var places: [(range: ClosedRange<Int>, name: String)] = []
        for starts: Range<Int> in stretches {
            // A name may end in a number, as the Vietnamese "tháng 3".
            for length: Int in (1...Self.longestName).reversed() {
                for start: Int in starts.reversed() where start + length <= parts.count {
                    let range: ClosedRange<Int> = parts[start]...parts[start + length - 1]
                    guard tokens[range].contains(where: { $0.kind == .word }) else { continue }
                    places.append((range, DateLanguage.key(tokens[range].map(\.text).joined())))
                }
            }
        }
        return places
    }

    private static func misspelledEnglishMonth(_ word: String) -> Int? {
        guard word.utf8.count >= 6, !word.utf8.contains(where: \.isDigit) else { return nil }
        return DateWord.months.firstIndex { $0.count >= 6 && word.utf8.editDistance(to: $0.utf8) <= 1 }.map { $0 + 1 }
    }
}
