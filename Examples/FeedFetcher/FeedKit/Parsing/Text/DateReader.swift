import Glibc

/// Sorts the words and numbers of a date by their shape, so that RFC 822, ISO 8601, asctime and
/// their many misspellings need no pattern each.
struct DateReader {
    private struct Number {
        var value: Int
        var digits: Int
    }

    private var input: ByteScanner
    private var dateNumbers: [Number] = []
    /// Nobody who writes 01.02.2024 puts the month first.
    private var isDotted: Bool = false
    private var monthByName: Int?
    private var clock: [Int] = []
    private var isAfternoon: Bool?
    private var namedOffset: Int?
    private var numericOffset: Int?
    /// A minus sign here starts an offset, and elsewhere parts the fields of a date.
    private var isAfterClock: Bool = false

    init(_ text: String) { input = ByteScanner(text) }

    /// Seconds since 1970. A date without a zone is taken as UTC.
    mutating func read() -> Int? {
        guard input.rest.count < 200 else { return nil }
        while let byte: UInt8 = input.peek {
            if byte.isDigit {
                readNumber()
            } else if input.skip("+") {
                readOffset(sign: 1)
            } else if isAfterClock && (input.skip("-") || input.skip("\u{2212}")) {
                readOffset(sign: -1)
            } else if byte.isLetter {
                readWord()
            } else {
                input.advance()
            }
        }
        if dateNumbers.count == 1, clock.isEmpty, [10, 13].contains(dateNumbers[0].digits) {
            return dateNumbers[0].value / (dateNumbers[0].digits == 13 ? 1000 : 1)
        }
        guard let midnight: Int = midnight(), let time: Int = timeOfDay() else { return nil }
        return midnight + time - 60 * (numericOffset ?? namedOffset ?? 0)
    }

    private mutating func number() -> Number {
        let digits: ArraySlice<UInt8> = input.take(while: \.isDigit)
        return Number(value: digits.prefix(15).reduce(0) { $0 * 10 + Int($1 & 0x0F) }, digits: digits.count)
    }

    private mutating func readNumber() {
        let first: Number = number()
        let value: Int = first.value
        let hasDate: Bool = dateNumbers.count >= (monthByName == nil ? 3 : 2)
        if clock.isEmpty && (hasDate || input.peek == UInt8(ascii: ":")) {
            switch first.digits {
            case 6: clock = [value / 10000, value / 100 % 100, value % 100]
            case 4: clock = [value / 100, value % 100]
            default: clock = [value]
            }
            while clock.count < 3, input.skip(":") || input.skip(".") { clock.append(number().value) }
            if input.skip(".") || input.skip(",") { input.take(while: \.isDigit) }
            isAfterClock = true
        } else if hasDate {
            // An offset that lost its plus sign.
            if first.digits == 4 && numericOffset == nil { numericOffset = value / 100 * 60 + value % 100 }
        } else if first.digits == 8 {
            dateNumbers = [(value / 10000, 4), (value / 100 % 100, 2), (value % 100, 2)].map(Number.init)
        } else {
            dateNumbers.append(first)
            if dateNumbers.count == 1 { isDotted = input.skip(".") }
            isAfterClock = dateNumbers.count == 3
        }
    }

    private mutating func readOffset(sign: Int) {
        let first: Number = number()
        guard (1...4).contains(first.digits) else { return }
        let hours: Int = first.digits > 2 ? first.value / 100 : first.value
        let minutes: Int = first.digits > 2 ? first.value % 100 : input.skip(":") ? number().value : 0
        if hours < 24 && minutes < 60 { numericOffset = sign * (hours * 60 + minutes) }
    }

    private mutating func readWord() {
        // Bytes from 0xE0 up are symbols and ideographs, which end a word.
        let word: String = input.take { $0.isLetter || (0x80..<0xE0).contains($0) }.string.lowercased()
        if let offset: Int = Self.zones[word], isAfterClock || !clock.isEmpty {
            namedOffset = namedOffset ?? offset
        } else if isAfterClock && (word == "am" || word == "pm" || ((word == "a" || word == "p") && input.skip(".m"))) {
            isAfternoon = word.hasPrefix("p")
        } else if dateNumbers.count < 2 || (monthByName == nil && dateNumbers.count < 3) {
            // The last name wins, because "mar" is also a Tuesday.
            monthByName =
                Self.months[word] ?? Self.months[String(word.prefix(4))] ?? Self.months[String(word.prefix(3))]
                ?? monthByName
        }
    }

    private func timeOfDay() -> Int? {
        let fields: [Int] = clock + [0, 0, 0]
        var hour: Int = fields[0]
        if let isAfternoon, hour <= 12 { hour = hour % 12 + (isAfternoon ? 12 : 0) }
        guard hour <= 24, fields[1] < 60, fields[2] <= 60 else { return nil }
        return hour * 3600 + fields[1] * 60 + fields[2]
    }

    private func midnight() -> Int? {
        guard let (year, month, day): (Number, Int, Int) = calendarDate(), year.digits == 2 || year.digits == 4,
            (1...12).contains(month), (1...31).contains(day)
        else { return nil }
        // RFC 2822 puts two-digit years between 1950 and 2049.
        let fullYear: Int = year.digits == 4 ? year.value : year.value + (year.value < 50 ? 2000 : 1900)
        var fields: tm = tm()
        (fields.tm_year, fields.tm_mon, fields.tm_mday) = (Int32(fullYear - 1900), Int32(month - 1), Int32(day))
        let seconds: Int = timegm(&fields)
        // timegm turns 30 February into March. Year 1 is how some generators say "no date".
        return fields.tm_mday == day && fullYear >= 1000 ? seconds : nil
    }

    private func calendarDate() -> (year: Number, month: Int, day: Int)? {
        let numbers: [Number] = dateNumbers
        guard let first: Number = numbers.first, let last: Number = numbers.last else { return nil }
        if first.digits == 4 {
            let rest: [Int] = (monthByName.map { [$0] } ?? []) + numbers.dropFirst().map(\.value) + [1, 1]
            return (first, rest[0], rest[1])
        }
        if let monthByName { return numbers.count == 2 ? (last, monthByName, first.value) : nil }
        guard numbers.count == 3, last.digits == 4 else { return nil }
        let second: Int = numbers[1].value
        if first.value > 12 || first.value == second || isDotted { return (last, second, first.value) }
        return second > 12 ? (last, first.value, second) : nil
    }

    /// How the names of the months begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
    private static let months: [String: Int] = Dictionary(
        uniqueKeysWithValues: [
            "jan jän ene gen", "feb fév fev", "mar mär mrz mrt maa", "apr avr abr", "may mai mag mei", "jun juin giu",
            "jul juil lug", "aug aoû aou ago", "sep set", "oct okt ott out", "nov", "dec dez déc dic",
        ].enumerated().flatMap { (index: Int, names: String) in
            names.split(separator: " ").map { (String($0), index + 1) }
        })

    /// Minutes east of UTC. Where a name has several owners it has RFC 822's meaning, or else the commonest.
    private static let zones: [String: Int] = [
        "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420,
        "mdt": -360, "pst": -480, "pdt": -420, "akst": -540, "akdt": -480, "hst": -600, "ast": -240, "adt": -180,
        "nst": -210, "ndt": -150, "brt": -180, "art": -180, "bst": 60, "west": 60, "cet": 60, "met": 60, "mez": 60,
        "wat": 60, "cest": 120, "mest": 120, "mesz": 120, "eet": 120, "sast": 120, "cat": 120, "eest": 180, "msk": 180,
        "eat": 180, "msd": 240, "pkt": 300, "ist": 330, "ict": 420, "wib": 420, "hkt": 480, "sgt": 480, "awst": 480,
        "pht": 480, "jst": 540, "kst": 540, "acst": 570, "acdt": 630, "aest": 600, "aedt": 660, "nzst": 720,
        "nzdt": 780,
    ]
}
