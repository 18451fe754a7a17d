import CoTesting
import Synchronization

/// A classic bug. Its program takes one argument, which says whether to run the mended twin instead.
struct Bug: Sendable {
    enum Program: Sendable {
        case coroutines(@Sendable (_ isMended: Bool) throws -> Void)
        case tasks(@Sendable (_ isMended: Bool) async throws -> Void)
    }

    static let all: [Bug] = inAsyncCode + inCoroutines + onTheNetwork

    let name: String
    let program: Program

    static func tasks(_ name: String, _ program: @escaping @Sendable (Bool) async throws -> Void) -> Bug {
        Bug(name: name, program: .tasks(program))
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
