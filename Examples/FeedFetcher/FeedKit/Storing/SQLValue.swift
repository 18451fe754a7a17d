/// A value for a statement's `?`. Nil is NULL.
enum SQLValue {
    case integer(Int?)
    case text(String?)

    /// A list of single lines, kept as one text.
    static func lines(_ lines: [String]) -> SQLValue {
        .text(lines.count > 1 ? lines.joined(separator: "\n") : lines.first)
    }
}
