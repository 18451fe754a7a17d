import Synchronization

/// Counts downloads as they end, and shows "Fetching TITLE... (n/total)": as a live bar on a
/// terminal, and as plain lines elsewhere. The bar is redrawn with a carriage return alone.
final class Progress: Sendable {
    struct Tally {
        var done: Int = 0
        var failed: Int = 0
        var skipped: Int = 0
        var added: Int = 0
    }

    private static let barLength: Int = 20

    private let verb: String
    private let total: Int
    private let isQuiet: Bool
    private let state: Mutex<Tally> = Mutex(Tally())

    init(verb: String, total: Int, isQuiet: Bool) {
        self.verb = verb
        self.total = total
        self.isQuiet = isQuiet
        if total > 0 && Console.terminalWidth != nil { Console.draw { status("", done: 0) } }
    }

    var tally: Tally { state.withLock { $0 } }

    func record(_ outcome: Round.Outcome, of target: some Target) {
        Console.draw { state.withLock { count(outcome, of: target, in: &$0) } }
    }

    /// Returns what to draw.
    private func count(_ outcome: Round.Outcome, of target: some Target, in tally: inout Tally) -> String {
        var text: String = ""
        func tell(_ message: String, evenIfQuiet: Bool) {
            guard evenIfQuiet || !isQuiet else { return }
            text += eraser + Console.line(reporting: "\(Address.hidingPassword(target.address)): \(message)")
        }
        var title: String = target.displayName
        switch outcome {
        case .saved(let saved):
            tally.added += saved.added
            title = saved.title ?? title
            if let feed: String = saved.announced.first {
                // A choice that was made for the user is worth one mail.
                tell(
                    "subscribed to its feed \(feed)\(saved.announced.others)",
                    evenIfQuiet: saved.announced.count > 1)
            }
            if let move: Move = saved.move, saved.announced.isEmpty || move.verdict == .merged {
                tell(move.report, evenIfQuiet: move.verdict == .merged)
            }
        case .failed(let reason, let isNews):
            tally.failed += 1
            tell(reason, evenIfQuiet: isNews)
        case .skipped(let reason):
            tally.skipped += 1
            tell("skipped: \(reason)", evenIfQuiet: false)
        }
        tally.done += 1
        return text + status(title, done: tally.done)
    }

    /// Replaces the bar with a line on how it went.
    func finish(noun: String, addedNoun: String) {
        guard !isQuiet else { return }
        let tally: Tally = tally
        let stop: String = tally.done < total ? "Interrupted. " : ""
        let skipped: String = tally.skipped > 0 ? "\(tally.skipped) skipped, " : ""
        let summary: String =
            "\(stop)\(tally.done - tally.failed - tally.skipped) of \(Console.count(total, noun)) done, \(tally.failed) failed, "
            + "\(skipped)\(Console.count(tally.added, addedNoun))."
        Console.draw { eraser + Console.line(summary) }
    }

    private func status(_ title: String, done: Int) -> String {
        guard !isQuiet else { return "" }
        let count: String = "... (\(done)/\(total))"
        guard let width: Int = Console.terminalWidth else { return Console.line("\(verb) \(title)\(count)") }
        let filled: Int = Self.barLength * done / total
        let bar: String =
            "[" + String(repeating: "#", count: filled) + String(repeating: "-", count: Self.barLength - filled) + "] "
        let start: String = (width >= 60 ? bar : "") + verb + " "
        // A line that reached the last column would wrap, and could not be redrawn.
        var room: Int = width - 1 - start.count - count.count
        let shown: Substring.UnicodeScalarView = (title.singleLine?.printable ?? "")[...].unicodeScalars.prefix {
            room -= $0.value < 0x1100 ? 1 : 2
            return room >= 0
        }
        return eraser + start + String(shown) + count
    }

    private var eraser: String {
        guard !isQuiet, let width: Int = Console.terminalWidth else { return "" }
        return "\r" + String(repeating: " ", count: width - 1) + "\r"
    }
}

extension Move {
    fileprivate var report: String {
        let place: String = Address.hidingPassword(address)
        return switch verdict {
        case .pending: "points to \(place), which has none of its articles; it moves there if that holds for a week"
        case .adopted: "moved to \(place)"
        case .merged: "moved to \(place), and was merged with the subscription there"
        }
    }
}
