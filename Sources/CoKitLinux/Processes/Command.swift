import CLinuxProcesses
import CoCore
import Foundation

/// What a child process is started with, checked and in the form that the system takes.
struct Command {
    /// The program as the caller named it.
    let name: String

    private let words: [String]
    private let environment: [String: String]?
    private let directory: String?
    private let inherited: CoProcess.Streams

    init(_ words: [String], environment: [String: String]?, directory: URL?, inheriting: CoProcess.Streams) throws {
        guard let name: String = words.first else {
            throw SystemCallError("run a command", code: EINVAL, reason: "it has no words")
        }
        (self.name, self.words, self.environment, inherited) = (name, words, environment, inheriting)
        self.directory = try directory?.checkedPath()
        // C would read only up to a NUL, and a variable's name only up to an equals sign.
        if let word: String = (words + (variables ?? [])).first(where: { $0.utf8.contains(0) }) {
            throw failure(EINVAL, reason: "\(word.debugDescription) contains a NUL")
        }
        if let key: String = environment?.keys.first(where: { $0.isEmpty || $0.utf8.contains(UInt8(ascii: "=")) }) {
            throw failure(EINVAL, reason: "\(key.debugDescription) is not the name of a variable")
        }
    }

    /// Returns the child, and our ends of its standard input, output and error, with nil for each that it inherits.
    func start() throws -> (child: Child, pipes: [ChildPipe?]) {
        if let pending: any Error = Coroutine.pendingError { throw pending }
        // What we have written must come out before what the child writes, as a prompt must before its answer.
        if !inherited.isEmpty {
            cokit_flush_standard_output()
            try CoWriter.standardOutput.flush()
            try CoWriter.standardError.flush()
        }
        var pipes: [ChildPipe?] = []
        let identifier: pid_t = try spawn(keeping: &pipes)
        return (try Child(identifier, name: name), pipes)
    }

    private func spawn(keeping pipes: inout [ChildPipe?]) throws -> pid_t {
        var streams: [Int32] = []
        defer { for descriptor: Int32 in streams where descriptor >= 0 { close(descriptor) } }
        for (stream, ours): (CoProcess.Streams, Int) in [(.input, 1), (.output, 0), (.errors, 0)] {
            var ends: [Int32] = [-1, -1]
            let code: Int32 = inherited.contains(stream) ? 0 : cokit_child_pipe(&ends, Int32(ours))
            guard code == 0 else { throw failure(code) }
            pipes.append(ends[ours] < 0 ? nil : ChildPipe(owning: ends[ours], to: name))
            streams.append(ends[1 - ours])
        }
        var identifier: pid_t = 0
        let code: Int32 = Self.withCStrings(words) { (arguments: CStrings?) in
            Self.withCStrings(variables) { cokit_spawn(&identifier, program, arguments, $0, directory, streams) }
        }
        guard code == 0 else { throw failure(code) }
        return identifier
    }

    private var variables: [String]? { environment?.map { "\($0)=\($1)" }.sorted() }

    /// `posix_spawnp` searches only this process's `PATH`, so the child's own is searched here first.
    private var program: String {
        guard !name.utf8.contains(.slash), let folders: String = environment?["PATH"] else { return name }
        return folders.split(separator: ":").lazy.map { "\($0)/\(name)" }.first {
            $0.utf8.first == .slash && FileSystem.status(of: $0)?.isRegularFile == true && access($0, X_OK) == 0
        } ?? name
    }

    /// Names the directory too, since the system gives one code for a missing program and a missing directory.
    private func failure(_ code: Int32, reason: String? = nil) -> SystemCallError {
        SystemCallError("run \(name)" + (directory.map { " in \($0)" } ?? ""), code: code, reason: reason)
    }

    private typealias CStrings = UnsafePointer<UnsafeMutablePointer<CChar>?>

    private static func withCStrings(_ strings: [String]?, _ body: (CStrings?) -> Int32) -> Int32 {
        guard let strings else { return body(nil) }
        let copies: [UnsafeMutablePointer<CChar>?] = strings.map { strdup($0) }
        defer { for copy: UnsafeMutablePointer<CChar>? in copies { free(copy) } }
        return (copies + [nil]).withUnsafeBufferPointer { body($0.baseAddress) }
    }
}
