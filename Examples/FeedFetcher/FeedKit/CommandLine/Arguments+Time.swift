extension Arguments {
    private static let secondsInUnit: [(names: [String], seconds: Int)] = [
        (["s", "sec", "second"], 1), (["min", "minute"], 60), (["h", "hour"], 3600), (["", "d", "day"], 86_400),
        (["w", "week"], 7 * 86_400), (["mo", "month"], 30 * 86_400), (["y", "year"], 365 * 86_400),
    ]

    /// The moment that an option names, by an age such as `30d` or by a date. Nil if the option is absent.
    func time(_ option: Option) throws -> Timestamp? {
        guard let text: String = self[option] else { return nil }
        guard let age: Substring = text.lowercased().wholeMatch(of: /\s*(\d{1,9}\s*[a-z]*)(?:\s+ago)?\s*/)?.1,
            // Longer bare numbers are dates, as 2024 and 20240305.
            age.count < 4 || !age.allSatisfy(\.isNumber)
        else {
            guard let date: Timestamp = Timestamp(parsing: text) else { throw invalidTime(option) }
            return date
        }
        let unit: String = String(age.drop { !$0.isLetter })
        guard let count: Int = Int(age.prefix(while: \.isNumber)),
            let seconds: Int = Self.secondsInUnit.first(where: {
                $0.names.contains { unit == $0 || ($0.count > 1 && unit == $0 + "s") }
            })?.seconds
        else { throw invalidTime(option) }
        return Timestamp(seconds: Timestamp.now.seconds - count * seconds)
    }

    private func invalidTime(_ option: Option) -> UsageError {
        invalid(option, expected: "a date such as 2024-03-05, or an age such as 30min, 12h, 7d, 2w, 6mo or 1y")
    }
}
