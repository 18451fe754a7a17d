import CoCore
import Foundation

/// The ending of a child and of all that is descended from it: SIGTERM now, and SIGKILL after a grace period.
///
/// A process group would make that one `kill`, but a group of their own would take the children out of the terminal's
/// foreground, where Ctrl-C reaches them and they can prompt. So the family is found through /proc. It is remembered,
/// since a member whose parent dies of the SIGTERM can no longer be found from the child.
final class Termination: Sendable {
    /// Between SIGTERM and SIGKILL. Long enough to remove a temporary file; a cancelled `run` can be this late.
    private static let gracePeriod: Duration = .seconds(2)
    /// Nothing announces the end of a grandchild, short of a descriptor for each. Longer would delay a cancelled `run`.
    private static let pauseBetweenLooks: Duration = .milliseconds(5)
    /// A process stops within microseconds of getting a CPU. This many looks, 0.2 ms apart, bound the wait for that.
    private static let mostLooksWhileStopping: Int = 250

    /// Those under way. Their coroutines end with the program, so its exit has to finish them.
    private static let unfinished: Guarded<[ObjectIdentifier: Termination]> = {
        atexit { Termination.finishAll() }
        return Guarded([:])
    }()

    private struct State {
        /// Parents come before their children.
        var family: [ProcessEntry]
        /// Set by the first look, since the caller's clock may be a simulation's.
        var start: ContinuousClock.Instant?
    }

    private let child: Child
    private let state: Guarded<State>

    /// Sends the SIGTERM before it returns, in case the program is about to crash. The promise is fulfilled once all
    /// have ended.
    static func begin(_ child: Child) -> Promise<Void> {
        let termination: Termination = Termination(child)
        termination.state.withLock { termination.signal(&$0.family, with: SIGTERM) }
        unfinished.withLock { $0[ObjectIdentifier(termination)] = termination }
        return NetworkThread.run(name: "grace period") {
            while !termination.look() { try co_delay(pauseBetweenLooks) }
            unfinished.withLock { $0[ObjectIdentifier(termination)] = nil }
        }
    }

    private init(_ child: Child) {
        // Until the child is collected its number is its own, so the entry is checked after it is read.
        let entry: ProcessEntry? = ProcessEntry(child.identifier)
        self.child = child
        state = Guarded(State(family: child.hasEnded ? [] : entry.map { [$0] } ?? []))
    }

    private static func finishAll() {
        var rest: [Termination] = unfinished.withLock { Array($0.values) }
        while true {
            rest.removeAll { $0.look() }
            if rest.isEmpty { return }
            usleep(useconds_t(pauseBetweenLooks / .microseconds(1)))
        }
    }

    /// Returns whether it is over. One that outlasts SIGKILL by another grace period is stuck in the kernel, or is not
    /// ours to signal.
    private func look() -> Bool {
        state.withLock { (state: inout State) -> Bool in
            let elapsed: Duration = state.start?.duration(to: .now) ?? .zero
            if state.start == nil { state.start = .now }
            state.family = Self.withDescendants(state.family)
            if elapsed >= Self.gracePeriod { signal(&state.family, with: SIGKILL) }
            if elapsed >= Self.gracePeriod + Self.gracePeriod { return true }
            return child.hasEnded && state.family.isEmpty
        }
    }

    /// Stops the whole family first. Otherwise one could fork after its children were listed, and die before the next
    /// look, which would leave an orphan that nobody knows of.
    private func signal(_ family: inout [ProcessEntry], with number: Int32) {
        var isStopping: [pid_t: Bool] = [:]
        for look: Int in 0..<Self.mostLooksWhileStopping {
            let wasAtRest: Bool = look > 0 && !family.contains { $0.isRunning && isStopping[$0.identifier] == true }
            family = Self.withDescendants(family)
            let newcomers: [ProcessEntry] = family.filter { isStopping[$0.identifier] == nil }
            for member: ProcessEntry in newcomers { isStopping[member.identifier] = member.send(SIGSTOP) }
            if newcomers.isEmpty && wasAtRest { break }
            usleep(200)
            family = family.compactMap(\.current)
        }
        // The child's own handle works even with no /proc, or no descriptor left to read it with.
        try? child.send(number)
        for member: ProcessEntry in family where member.identifier != child.identifier { member.send(number) }
        // Children first, so that a shell never sees a job of its own stopped.
        for member: ProcessEntry in family.reversed() { member.send(SIGCONT) }
    }

    /// Those of `family` that have not ended, and all that are descended from them.
    private static func withDescendants(_ family: [ProcessEntry]) -> [ProcessEntry] {
        var found: [ProcessEntry] = family.compactMap(\.current)
        var known: Set<pid_t> = Set(found.map(\.identifier))
        var next: Int = 0
        while next < found.count {
            found += found[next].children.filter { known.insert($0.identifier).inserted }
            next += 1
        }
        return found
    }
}
