/// A command line that makes no sense. The exit status is 2.
struct UsageError: Error {
    let message: String
    /// The command whose help would explain.
    var command: String?
}

extension UsageError {
    /// Suggests the known word that `word` is nearest to, if any is near.
    init(unknown kind: String, _ word: String, among known: [String], command: String? = nil) {
        let typed: [UInt8] = Array(word.lowercased().utf8.drop { $0 == UInt8(ascii: "-") })
        let scored: [(name: String, distance: Int)] = known.map { (name: String) in
            let target: [UInt8] = Array(name.utf8.drop { $0 == UInt8(ascii: "-") })
            let distance: Int = typed.editDistance(to: target)
            return (name, typed.count > 1 && target.starts(with: typed) ? min(distance, 1) : distance)
        }
        let nearest: String? = scored.filter { $0.distance <= (typed.count > 3 ? 2 : 1) }.min {
            $0.distance < $1.distance
        }?.name
        self.init(
            message: "unknown \(kind) '\(word)'" + (nearest.map { ". Did you mean '\($0)'?" } ?? ""), command: command)
    }
}
