extension Collection<UInt8> {
    /// Insertions, deletions, replacements and swaps of neighbours.
    func editDistance(to target: some Collection<UInt8>) -> Int {
        let (from, to): ([UInt8], [UInt8]) = (Array(self), Array(target))
        var rows: [[Int]] = [Array(0...to.count)]
        for (i, letter): (Int, UInt8) in from.enumerated() {
            var row: [Int] = [i + 1]
            for (j, other): (Int, UInt8) in to.enumerated() {
                let isSwap: Bool = i > 0 && j > 0 && letter == to[j - 1] && from[i - 1] == other
                let replaced: Int = isSwap ? rows[i - 1][j - 1] + 1 : rows[i][j] + (letter == other ? 0 : 1)
                row.append(Swift.min(replaced, rows[i][j + 1] + 1, row[j] + 1))
            }
            rows.append(row)
        }
        return rows[from.count][to.count]
    }
}
