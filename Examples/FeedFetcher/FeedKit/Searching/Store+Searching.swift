import CoKitLinux

extension Store {
    /// More would mostly wait for memory.
    private static let readers: Int = 4

    /// Tells for an item's id whether it mentions `phrase`. Several stores on the one file share the reading.
    package func search(for phrase: Phrase) throws -> @Sendable (Int) -> Bool {
        let places: [Range<Int>] = try ask { try $0.places(toReadFor: phrase) }
        let found: [[Int]] = try (0..<Self.readers).co_map { (reader: Int) in
            let share: [Range<Int>] = places.map { (ids: Range<Int>) in
                func cut(_ part: Int) -> Int { ids.lowerBound + ids.count * part / Self.readers }
                return cut(reader)..<cut(reader + 1)
            }
            return try Store.open(path, onlyReading: true) {
                try $0.ask { try $0.itemIDs(mentioning: phrase, in: share) }
            }
        }
        var isFound: [Bool] = Array(repeating: false, count: (found.joined().max() ?? 0) + 1)
        for id: Int in found.joined() { isFound[id] = true }
        return { [isFound] (id: Int) in id < isFound.count && isFound[id] }
    }
}
