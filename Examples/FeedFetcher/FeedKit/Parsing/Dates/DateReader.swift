import Glibc

/// Sorts the words and numbers of a date by their shape, so that RFC 822, ISO 8601, asctime and
/// their many misspellings need no pattern each.
struct DateReader {
    private struct Number {
        var value: Int
        var digits: Int
    }

    /// What a date's language says of its year.
    enum Era {
        case common
        /// Thai programs count Buddhist years even in an English date, where a short year is the common era's.
        case buddhistIfLate
        case buddhist
    }

    /// Our time in the Buddhist and the Hebrew count. Nobody means these of the common era.
    private static let buddhistYears: Range<Int> = 2501..<2650
    private static let hebrewYears: Range<Int> = 5700..<5900

    var era: Era = .common
    /// After `read`, the text from the first unknown word that may name the clock's zone, and whether the day came first.
    private(set) var possibleZone: (text: String, endsDate: Bool)?
    private(set) var numericOffset: Int?
    private var input: ByteScanner
    private var dateNumbers: [Number] = []
    /// Nobody who writes 01.02.2024 puts the month first.
    private var isDotted: Bool = false
    private var monthByName: Int?
    /// No word can change the month any more.
    private var isMonthSettled: Bool
    private var clock: (hour: Int, minute: Int, second: Int)?
    private var isAfternoon: Bool?
    private var namedOffset: Int?
    private var zoneName: String = ""
    /// A minus sign here starts an offset, and elsewhere parts the fields of a date.
    private var isAfterClock: Bool = false
    private var hasEnglishWeekday: Bool = false
    /// Where words that are not English stood.
    private var foreignWords: (beforeDate: Bool, inDate: Bool, afterDate: Bool) = (false, false, false)

    /// `month` and `isAfternoon` are what the words of another language said.
    init(_ text: ByteScanner, month: Int? = nil, isAfternoon: Bool? = nil) {
        input = text
        monthByName = month
        isMonthSettled = month != nil
        self.isAfternoon = isAfternoon
        dateNumbers.reserveCapacity(3)
    }

    /// After `read`, whether there were words that it does not know.
    var hasForeignWords: Bool { foreignWords != (false, false, false) }

    /// After `read`, whether such words may name the month, or give an English-looking name another meaning.
    var isMonthInDoubt: Bool {
        if isMonthSettled { return false }
        if foreignWords.inDate { return true }
        return foreignWords.beforeDate && !(monthByName == nil ? dateNumbers.count == 3 : hasEnglishWeekday)
    }

    /// Seconds since 1970. A date without a zone is taken as UTC.
    mutating func read() -> Int? {
        while let byte: UInt8 = input.peek {
            if byte.isDigit {
                readNumber()
            } else if byte.isLetter || byte >= 0x80 {
                readWord()
            } else {
                input.advance()
                if byte == UInt8(ascii: "+") { numericOffset = offset(number()) ?? numericOffset }
                if byte == UInt8(ascii: "-"), isAfterClock { readWesternOffset() }
                // What follows is a comment, such as the zone's name in full.
                if byte == UInt8(ascii: "("), hasDate, numericOffset != nil { break }
            }
        }
        if dateNumbers.count == 1, clock == nil, [10, 13].contains(dateNumbers[0].digits) {
            return dateNumbers[0].value / (dateNumbers[0].digits == 13 ? 1000 : 1)
        }
        guard let midnight: Int = midnight(), let time: Int = timeOfDay() else { return nil }
        return midnight + time - offsetInSeconds
    }

    /// After `read`, what it has taken off the clock's reading.
    var offsetInSeconds: Int { 60 * (numericOffset ?? namedOffset ?? 0) }

    /// After `read`, the abbreviation that gave the offset, if it has another meaning in some languages.
    var sharedZone: String? { numericOffset == nil && DateWord.hasSeveralOwners(zoneName) ? zoneName : nil }

    private var hasDate: Bool { dateNumbers.count >= (monthByName == nil ? 3 : 2) }

    private mutating func number(ofAtMost digits: Int = .max) -> Number {
        var number: Number = Number(value: 0, digits: 0)
        while let byte: UInt8 = input.peek, byte.isDigit, number.digits < digits {
            if number.digits < 15 { number.value = number.value * 10 + Int(byte & 0x0F) }
            number.digits += 1
            input.advance()
        }
        return number
    }

    private mutating func readNumber() {
        let isApart: Bool = input.previous == .space || (input.previous?.isLetter == true && namedOffset == 0)
        let first: Number = number()
        let value: Int = first.value
        let hasColon: Bool = input.peek == UInt8(ascii: ":")
        if input.skip("月") {
            (monthByName, isMonthSettled) = (value, true)
        } else if clock == nil && (hasDate || hasColon) {
            readClock(from: first)
        } else if hasDate || (isAfterClock && clock != nil && (hasColon || (first.digits == 4 && value <= 1400))) {
            if isApart { readUnsignedOffset(from: first) }
        } else if first.digits == 8 {
            dateNumbers = [(value / 10000, 4), (value / 100 % 100, 2), (value % 100, 2)].map(Number.init)
        } else {
            dateNumbers.append(first)
            if dateNumbers.count == 1 { isDotted = input.skip(".") }
            isAfterClock = dateNumbers.count == 3
        }
    }

    private mutating func readClock(from first: Number) {
        let value: Int = first.value
        var time: (hour: Int, minute: Int, second: Int) = (value, 0, 0)
        if first.digits == 6 {
            time = (value / 10000, value / 100 % 100, value % 100)
        } else if first.digits == 4 {
            time = (value / 100, value % 100, 0)
        } else if input.skip(":") || input.skip(".") || input.skip("h") || input.skip(" h ") {
            time.minute = number().value
        }
        if first.digits != 6, input.skip(":") || input.skip(".") {
            time.second = number(ofAtMost: 2).value
            if input.peek?.isDigit == true { readUnsignedOffset(from: number()) }
        }
        if input.skip(".") || input.skip(",") { _ = number() }
        clock = time
        isAfterClock = true
    }

    /// A plus sign turns into a space when a date passes through a URL, and some filters drop it.
    private mutating func readUnsignedOffset(from first: Number) {
        guard numericOffset == nil, let minutes: Int = offset(first) else { return }
        if minutes <= 14 * 60 && minutes % 15 == 0 { numericOffset = minutes }
    }

    private mutating func readWesternOffset() {
        let isApart: Bool = hasDate && clock != nil && input.skip(" ")
        let first: Number = number()
        // "- 0500" is an offset, but "- 12:00" is when an event ends.
        if !isApart || first.digits == 4 { numericOffset = offset(first).map(-) ?? numericOffset }
    }

    /// In minutes, from `2`, `02`, `0200` or `02:00`.
    private mutating func offset(_ first: Number) -> Int? {
        guard (1...4).contains(first.digits) else { return nil }
        let hours: Int = first.digits > 2 ? first.value / 100 : first.value
        let minutes: Int = first.digits > 2 ? first.value % 100 : input.skip(":") ? number().value : 0
        return hours < 24 && minutes < 60 ? hours * 60 + minutes : nil
    }

    private mutating func readWord() {
        if isAfterClock, let half: Bool = readHalfOfDay() { return isAfternoon = half }
        let letters: ArraySlice<UInt8> = input.take { $0.isLetter || $0 >= 0x80 }
        let word: DateWord? = DateWord(letters)
        if word == nil, clock != nil || ZoneName.mayPrecedeClock(letters), possibleZone == nil, namedOffset == nil,
            numericOffset == nil
        {
            // In asctime's order, only the year is still to come.
            possibleZone = (letters.string + input.rest.string, clock != nil && !dateNumbers.isEmpty)
        }
        switch word {
        case .zone(let offset)? where isAfterClock || clock != nil:
            if namedOffset == nil { (namedOffset, zoneName) = (offset, offset == 0 ? "" : letters.string.lowercased()) }
        // The last name wins, because "mar" is also a Tuesday.
        case .month(let month)?: if !hasDate && !isMonthSettled { monthByName = month }
        case .weekday?: hasEnglishWeekday = true
        case .filler? where !dateNumbers.isEmpty || clock != nil: break
        case _ where hasDate || (isAfterClock && !dateNumbers.isEmpty): foreignWords.afterDate = true
        case _ where dateNumbers.isEmpty: foreignWords.beforeDate = true
        default: foreignWords.inDate = true
        }
    }

    private mutating func readHalfOfDay() -> Bool? {
        guard let first: UInt8 = input.peek?.lowercased, first.isAny(of: "ap") else { return nil }
        var ahead: ByteScanner = input
        ahead.advance()
        if ahead.skip(".") { ahead.skipSpace() }
        guard ahead.skip("m"), ahead.peek?.isLetter != true else { return nil }
        input = ahead
        return first == UInt8(ascii: "p")
    }

    private func timeOfDay() -> Int? {
        var (hour, minute, second): (Int, Int, Int) = clock ?? (0, 0, 0)
        if let isAfternoon, clock != nil, hour <= 12 { hour = hour % 12 + (isAfternoon ? 12 : 0) }
        guard hour <= 24, minute < 60, second <= 60 else { return nil }
        return hour * 3600 + minute * 60 + second
    }

    private func midnight() -> Int? {
        guard let (year, month, day): (Number, Int, Int) = calendarDate(), year.digits == 2 || year.digits == 4,
            (1...12).contains(month), (1...31).contains(day)
        else { return nil }
        // RFC 2822 puts two-digit years between 1950 and 2049.
        var fullYear: Int = year.digits == 4 ? year.value : year.value + (year.value < 50 ? 2000 : 1900)
        if era == .buddhist && year.digits == 2 { return nil }
        if era != .common && fullYear > 2400 { fullYear -= 543 }
        if Self.buddhistYears.contains(fullYear) || Self.hebrewYears.contains(fullYear) { return nil }
        // Year 1 is how some generators say "no date", and a year before our calendar began is one of another, such as
        // the Persian 1402.
        guard fullYear > 1582 else { return nil }
        var fields: tm = tm()
        (fields.tm_year, fields.tm_mon, fields.tm_mday) = (Int32(fullYear - 1900), Int32(month - 1), Int32(day))
        let seconds: Int = timegm(&fields)
        // A day that the month lacks has been carried into the next.
        return fields.tm_mday == day ? seconds : nil
    }

    private func calendarDate() -> (year: Number, month: Int, day: Int)? {
        let numbers: [Number] = dateNumbers
        guard let first: Number = numbers.first, let last: Number = numbers.last else { return nil }
        if first.digits == 4 {
            let second: Int = numbers.count > 1 ? numbers[1].value : 1
            return (first, monthByName ?? second, monthByName != nil ? second : numbers.count > 2 ? last.value : 1)
        }
        if let monthByName { return numbers.count == 2 ? (last, monthByName, first.value) : nil }
        guard numbers.count == 3, last.digits == 4 else { return nil }
        let second: Int = numbers[1].value
        if first.value > 12 || first.value == second || isDotted { return (last, second, first.value) }
        return second > 12 ? (last, first.value, second) : nil
    }
}
