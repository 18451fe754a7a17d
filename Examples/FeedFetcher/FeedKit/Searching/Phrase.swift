import Glibc

/// What the user looks for.
package struct Phrase: Sendable {
    /// More would narrow the candidates little, and each costs a pass through its part of the index.
    private static let mostTrigrams: Int = 8

    private let bytes: [UInt8]
    /// An FTS5 query that every text with the phrase satisfies. Nil under three characters, of which the index knows nothing.
    let query: String?

    package init(_ written: String) {
        let text: String = SearchText.folded(written.singleLine ?? "")
        bytes = Array(text.utf8)
        let scalars: [Unicode.Scalar] = Array(text.unicodeScalars)
        query =
            stride(from: 3, through: scalars.count, by: 1 + scalars.count / Self.mostTrigrams).map { (end: Int) in
                "\"" + scalars[end - 3..<end].map { $0 == "\"" ? "\"\"" : String($0) }.joined() + "\""
            }
            .joined(separator: " ").trimmed
    }

    /// `text` is a ``SearchText``.
    func occurs(in text: UnsafeRawBufferPointer) -> Bool {
        guard let first: UInt8 = bytes.first else { return true }
        let places: Int = text.count - bytes.count + 1
        guard places > 0, let start: UnsafePointer<UInt8> = text.baseAddress?.assumingMemoryBound(to: UInt8.self) else {
            return false
        }
        // Four of its bytes rule most texts out. With no branch in it, the compiler can vectorise this loop.
        let last: Int = bytes.count - 1
        let (second, third, fourth): (UInt8, UInt8, UInt8) = (bytes[last / 3], bytes[last * 2 / 3], bytes[last])
        let (seconds, thirds, fourths): (UnsafePointer<UInt8>, UnsafePointer<UInt8>, UnsafePointer<UInt8>) = (
            start + last / 3, start + last * 2 / 3, start + last
        )
        var least: UInt8 = .max
        for place: Int in 0..<places {
            let front: UInt8 = (start[place] ^ first) | (seconds[place] ^ second)
            least = min(least, front | (thirds[place] ^ third) | (fourths[place] ^ fourth))
        }
        guard least == 0 else { return false }
        return last < 4 || (0..<places).contains { fourths[$0] == fourth && memcmp(start + $0, bytes, last) == 0 }
    }
}
