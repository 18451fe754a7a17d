import CoKitLinux
import Foundation
import TestSupport
import Testing

/// Runs `body` as a coroutine under a watchdog, with a folder of its own.
func inCoroutine(_ body: @escaping @Sendable (TemporaryFolder) throws -> Void) async throws {
    let folder = try TemporaryFolder()
    defer { folder.remove() }
    try await withWatchdog { try co_run { try body(folder) } }
}

/// Expects a rejection with this code, whose message has `words` in it.
func expectRejection<Value>(
    _ promise: Promise<Value>, _ code: CocoaError.Code, saying words: String = "",
    sourceLocation: SourceLocation = #_sourceLocation
) {
    expectFailure(code, saying: words, sourceLocation: sourceLocation) { _ = try promise.await() }
}

func expectFailure(
    _ code: CocoaError.Code, saying words: String = "", sourceLocation: SourceLocation = #_sourceLocation,
    _ body: () throws -> Void
) {
    do {
        try body()
        Issue.record("expected the error \(code)", sourceLocation: sourceLocation)
    } catch {
        #expect((error as NSError).code == code.rawValue, "\(error)", sourceLocation: sourceLocation)
        #expect(words.isEmpty || error.localizedDescription.contains(words), "\(error)", sourceLocation: sourceLocation)
    }
}

extension TemporaryFolder {
    subscript(name: String) -> String { path + "/" + name }

    func text(_ name: String) throws -> String { try String(contentsOf: file(name), encoding: .utf8) }

    func names() throws -> [String] { try FileManager.default.contentsOfDirectory(atPath: path).sorted() }

    func mode(_ name: String) throws -> Int? {
        try FileManager.default.attributesOfItem(atPath: self[name])[.posixPermissions] as? Int
    }

    /// Makes files that hold their own paths, and the directories above them.
    func makeTree(_ paths: String...) throws {
        for path in paths {
            let parent = file(path).deletingLastPathComponent()
            try FileManager.default.createDirectory(at: parent, withIntermediateDirectories: true)
            try write(path, to: path)
        }
    }

    func makePipe(_ name: String) throws -> URL {
        try #require(mkfifo(self[name], 0o600) == 0)
        return file(name)
    }
}

/// Both ends of a named pipe, held open so that a reader waits for bytes and never sees an end.
final class OpenPipe: Sendable {
    let url: URL
    private let descriptor: Int32

    init(_ name: String, in folder: TemporaryFolder) throws {
        url = try folder.makePipe(name)
        descriptor = open(url.path, O_RDWR | O_CLOEXEC)
    }

    deinit { close(descriptor) }

    func send(_ text: String) { #expect(write(descriptor, text, text.utf8.count) == text.utf8.count) }
}

/// Polls, for conditions that another thread brings about without telling anyone. The watchdog bounds it.
func waitUntil(_ condition: () throws -> Bool) throws {
    while try !condition() { try co_delay(.milliseconds(1)) }
}

extension Generator {
    /// Unlike `Array(generator)`, this throws the generator's error.
    func all() throws -> [Element] {
        var elements: [Element] = []
        while let element = try next() { elements.append(element) }
        return elements
    }
}

extension Data {
    /// A copy with a few bytes changed, and sometimes its end cut off.
    func mutated(using random: inout SeededGenerator) -> Data {
        var copy = self
        for _ in 0...random.below(3) {
            let index = random.below(count)
            switch random.below(3) {
            case 0: copy[index] = UInt8(random.below(256))
            case 1: copy[index] &+= 1
            default: copy[index] = self[random.below(count)]
            }
        }
        return random.below(20) == 0 ? copy.prefix(random.below(count)) : copy
    }
}

func nestedArrays(_ depth: Int) -> Any {
    (0..<depth).reduce(1 as Any) { inner, _ in [inner] as [Any] }
}

/// Set COKIT_MUTATION_ROUNDS for a longer search.
let mutationRounds = ProcessInfo.processInfo.environment["COKIT_MUTATION_ROUNDS"].flatMap { Int($0) } ?? 500
