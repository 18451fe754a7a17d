import CoTesting
import Foundation
import Synchronization

/// A classic bug. Its program takes one argument, which says whether to run the mended twin instead.
struct Bug: Sendable {
    enum Program: Sendable {
        case coroutines(@Sendable (_ isMended: Bool) throws -> Void)
        case tasks(@Sendable (_ isMended: Bool) async throws -> Void)
    }

    enum Habit: String {
        case fails
        /// It ends the process.
        case traps
        /// It is found only in a build with the instrumentation for Thread Sanitizer.
        case needsAtomics = "needs-atomics"
        /// No bug at all, so it has no twin.
        case correct
    }

    static let all: [Bug] =
        inAsyncCode + inCoroutines + onTheNetwork + betweenLocks + onQueues + inAtomics + correctPrograms

    let name: String
    let program: Program
    var habit: Habit = .fails

    static func tasks(
        _ name: String, _ habit: Habit = .fails, _ program: @escaping @Sendable (Bool) async throws -> Void
    ) -> Bug {
        Bug(name: name, program: .tasks(program), habit: habit)
    }

    static func correct(_ name: String, _ program: @escaping @Sendable () async throws -> Void) -> Bug {
        .tasks(name, .correct) { _ in try await program() }
    }

    static func coroutines(_ name: String, _ program: @escaping @Sendable (Bool) throws -> Void) -> Bug {
        Bug(name: name, program: .coroutines(program))
    }

    func explore(seed: UInt64 = 0, mended isMended: Bool = false) async throws -> CoCounterexample? {
        do {
            switch program {
            case .coroutines(let body):
                try await co_blocking { try co_explore(seed: seed) { try body(isMended) } }.value
            case .tasks(let body): try await co_explore(seed: seed) { try await body(isMended) }
            }
            return nil
        } catch let found as CoCounterexample {
            return found
        }
    }
}

struct Broken: Error, CustomStringConvertible {
    let description: String
}

func ensure(_ condition: Bool, _ otherwise: String) throws {
    if !condition { throw Broken(description: otherwise) }
}

/// Each access is safe by itself, so no bug here is a data race that a sanitizer would find.
final class Shared<Value: Sendable>: Sendable {
    private let state: Mutex<Value>

    init(_ value: Value) {
        state = Mutex(value)
    }

    var value: Value {
        get { state.withLock { $0 } }
        set { state.withLock { $0 = newValue } }
    }

    @discardableResult
    func update<Result: Sendable>(_ change: @Sendable (inout Value) -> Result) -> Result {
        state.withLock { change(&$0) }
    }
}

/// The same behind an `NSLock`, at which an exploration switches in any build.
final class Guarded<Value>: @unchecked Sendable {  // `lock` guards `state`.
    private let lock = NSLock()
    private var state: Value

    init(_ value: Value) {
        state = value
    }

    var value: Value {
        get { update { $0 } }
        set { update { $0 = newValue } }
    }

    @discardableResult
    func update<Result>(_ change: (inout Value) -> Result) -> Result {
        lock.withLock { change(&state) }
    }
}
