import CoCore
import TestSupport
import Testing

// These stand in for `#expect`, which finds its test through a task-local value. Most cases start on a plain thread
// instead, where none is bound, because a switch takes its fast path only then.

struct Failure {
    let message: String
    let location: SourceLocation
}

/// An error that only these tests throw.
struct Boom: Error, Equatable {
    var id = 0
}

private let failures = Locked<[Failure]>([])

func takeFailures() -> [Failure] {
    failures.withLock { exchange(&$0, with: []) }
}

func fail(_ message: String, file: String = #filePath, line: Int = #line) {
    let fileID = "CoCoreTests/\(file.split(separator: "/").last ?? "")"
    let location = SourceLocation(fileID: fileID, filePath: file, line: line, column: 1)
    failures.append(Failure(message: message, location: location))
}

func check(_ condition: Bool, _ note: String = "the condition is false", file: String = #filePath, line: Int = #line) {
    if !condition { fail(note, file: file, line: line) }
}

@inline(never)
func checkEqual<T: Equatable>(
    _ actual: T, _ expected: T, _ note: String = "", file: String = #filePath, line: Int = #line
) {
    if actual != expected { fail("got \(actual), expected \(expected) \(note)", file: file, line: line) }
}

func checkContains(_ text: String, _ parts: String..., file: String = #filePath, line: Int = #line) {
    for part in parts where !text.contains(part) {
        fail("\"\(part)\" is missing from:\n\(text)", file: file, line: line)
    }
}

/// Returns the description of what was thrown.
@inline(never) @discardableResult
func checkThrows<T>(
    _ expected: any Error, file: String = #filePath, line: Int = #line, _ body: () throws -> T
) -> String {
    do {
        fail("returned \(try body()), expected \(type(of: expected)): \(expected)", file: file, line: line)
        return ""
    } catch {
        check(isSame(error, expected), "threw \(error), expected \(expected)", file: file, line: line)
        return "\(error)"
    }
}

func checkCancelled<T>(file: String = #filePath, line: Int = #line, _ body: () throws -> T) {
    checkThrows(CancellationError(), file: file, line: line, body)
}

func isSame(_ error: (any Error)?, _ expected: any Error) -> Bool {
    switch expected {
    case let expected as CoError: error as? CoError == expected
    case let expected as Boom: error as? Boom == expected
    default: expected is CancellationError && error is CancellationError
    }
}

extension Promise where Value: Sendable {
    var wasCancelled: Bool {
        if case .failure(let error)? = result { error is CancellationError } else { false }
    }
}
