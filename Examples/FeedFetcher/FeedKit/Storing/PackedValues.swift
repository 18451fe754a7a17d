import CSQLite

/// Values for statements, with all their texts in one buffer, where SQLite reads them without a copy of its own.
struct PackedValues: Sendable {
    private enum Cell {
        case null
        case integer(Int)
        case text(Range<Int>)
    }

    private var cells: [Cell] = []
    private var bytes: [UInt8] = []

    init(expecting count: Int, textSize: Int) {
        cells.reserveCapacity(count)
        // An empty text needs an address too, or SQLite takes it for NULL.
        bytes.reserveCapacity(max(textSize, 1))
    }

    init(_ values: [SQLValue]) {
        self.init(expecting: values.count, textSize: 0)
        for value: SQLValue in values { append(value) }
    }

    var count: Int { cells.count }

    @inline(__always)
    mutating func append(_ value: consuming SQLValue) {
        switch value {
        case .integer(nil), .text(nil): cells.append(.null)
        case .integer(let number?): cells.append(.integer(number))
        case .text(var text?):
            let start: Int = bytes.count
            text.withUTF8 { bytes.append(contentsOf: $0) }
            cells.append(.text(start..<bytes.count))
        }
    }

    func integer(_ index: Int) -> Int? { if case .integer(let number) = cells[index] { number } else { nil } }

    func text(_ index: Int) -> String? { if case .text(let range) = cells[index] { bytes[range].string } else { nil } }

    /// Binds the values in `ranges` to the parameters from `first` on, and calls `body` with SQLite's status.
    /// The pointers dangle afterwards, but every use of a statement binds all of its values anew.
    func bind(_ ranges: [Range<Int>], to statement: OpaquePointer, from first: Int32, _ body: (Int32) throws -> Void)
        rethrows
    {
        try bytes.withUnsafeBytes { (buffer: UnsafeRawBufferPointer) in
            let texts: UnsafePointer<CChar> = buffer.baseAddress!.assumingMemoryBound(to: CChar.self)
            var (place, status): (Int32, Int32) = (first, SQLITE_OK)
            for range: Range<Int> in ranges {
                for index: Int in range where status == SQLITE_OK {
                    status =
                        switch cells[index] {
                        case .null: sqlite3_bind_null(statement, place)
                        case .integer(let number): sqlite3_bind_int64(statement, place, Int64(number))
                        case .text(let text):
                            sqlite3_bind_text64(
                                statement, place, texts + text.lowerBound, UInt64(text.count), nil, UInt8(SQLITE_UTF8))
                        }
                    place += 1
                }
            }
            try body(status)
        }
    }
}
