/// Ties work to an owner's life. It cancels its members when it is cancelled or released, and cancels at once whatever
/// is added after that. It holds them weakly and forgets those that finish.
public final class CoScope: Sendable, CoCancellable {
    private struct Member {
        weak var work: (any CoCancellable)?
    }

    private struct Roll {
        /// By order of arrival. Nil once the scope is cancelled.
        var members: [Int: Member]? = [:]
        var arrivals: Int = 0
    }

    /// A scope that lives as long as the program, for work that should have no parent.
    public static let global: CoScope = CoScope()

    private let roll: Guarded<Roll> = Guarded(Roll())
    private let completions: Guarded<[() -> Void]?> = Guarded([])

    /// Creates an empty scope. Any code may call it.
    public init() {}

    deinit {
        cancel()
    }

    /// Adds a member. Any code may call it.
    public func add(_ member: some CoCancellable & Sendable) {
        adopt(member)
    }

    /// Adds a promise, whatever its value's type. Any code may call it.
    public func add<Value>(_ member: Promise<Value>) {
        adopt(member)
    }

    /// Cancels its members, in the order they were added. Any code may call it, and it never suspends.
    public func cancel() {
        guard let members = roll.withLock({ $0.members.take() }) else { return }
        for (_, member) in members.sorted(by: { $0.key < $1.key }) { member.work?.cancel() }
        completions.withLock { $0.take() }?.forEach(callOutside)
    }

    /// Calls back once it has been cancelled or released, as if outside a coroutine. Any code may call it.
    @preconcurrency
    public func whenComplete(_ callback: @escaping @Sendable () -> Void) {
        if completions.withLock({ $0?.append(callback) }) == nil { callOutside(callback) }
    }

    /// Nil once it is cancelled.
    package var memberCount: Int? { roll.withLock { $0.members?.count } }

    @usableFromInline
    package func adopt(_ member: any CoCancellable) {
        let work: any CoCancellable = (member as? any WorkHandle)?.work ?? member
        let number: Int? = roll.withLock { roll in
            roll.arrivals += 1
            roll.members?[roll.arrivals] = Member(work: work)
            return roll.members == nil ? nil : roll.arrivals
        }
        guard let number else { return member.cancel() }
        work.whenComplete { [roll] in roll.withLock { $0.members?[number] = nil } }
    }
}
