import Foundation

/// A file, pipe or device that is open for writing, and closed on release. Every call may block.
final class FileWriter: Sendable {
    /// The path that errors name.
    let name: String
    private let descriptor: Int32

    init(_ path: String, flags: Int32, mode: mode_t = 0o666, reportedAs name: String? = nil) throws {
        self.name = name ?? path
        descriptor = try Self.open(path, flags: flags, mode: mode, name: self.name)
    }

    deinit {
        close(descriptor)
    }

    static func write(_ data: Data, to path: String, options: Data.WritingOptions) throws {
        guard !options.contains([.atomic, .withoutOverwriting]) else {
            throw CocoaError(
                .featureUnsupported, reason: "The options .atomic and .withoutOverwriting cannot be combined",
                path: path)
        }
        if options.contains(.atomic) { return try FileReplacement.write(data, to: path) }
        let flags: Int32 = options.contains(.withoutOverwriting) ? O_EXCL : O_TRUNC
        let descriptor: Int32 = try open(path, flags: flags, mode: 0o666, name: path)
        let outcome: Result<Void, any Error> = Result { try write(data, to: descriptor, at: 0, name: path) }
        // A network file system may report a full disk only now.
        let failure: Int32? = close(descriptor) != 0 && errno != EINTR ? errno : nil
        try outcome.get()
        if let failure { throw CocoaError(errno: failure, on: .write, path: path) }
    }

    func append(_ data: Data) throws {
        try Self.write(data, to: descriptor, at: nil, name: name)
    }

    private static func open(_ path: String, flags: Int32, mode: mode_t, name: String) throws -> Int32 {
        try FileSystem.check(.write, name) { Glibc.open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | flags, mode) }
    }

    /// Where the position is known, it is tried first: that raises no signal, since a pipe refuses it.
    private static func write(_ data: Data, to descriptor: Int32, at position: Int?, name: String) throws {
        try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var done: Int = 0
            while done < bytes.count {
                let start: UnsafeRawPointer? = bytes.baseAddress?.advanced(by: done)
                let count: Int = bytes.count - done
                done += try FileSystem.check(.write, name) {
                    if let position {
                        let written: Int = pwrite(descriptor, start, count, position + done)
                        if written >= 0 || errno != ESPIPE { return written }
                    }
                    return withoutPipeSignal { Glibc.write(descriptor, start, count) }
                }
            }
        }
    }

    var status: stat? { FileSystem.status(ofDescriptor: descriptor) }

    /// Whether `path` still leads to this file.
    func isNamed(_ path: String) -> Bool {
        status.flatMap { FileSystem.status(of: path)?.isSameFile(as: $0) } == true
    }

    /// Locks the file. False if someone else has it locked.
    func lock() -> Bool {
        flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK
    }

    /// Closing is not enough: a process that another thread is starting holds a copy, and with it the lock.
    func unlock() {
        flock(descriptor, LOCK_UN)
    }

    func truncate() throws {
        try FileSystem.check(.write, name) { ftruncate(descriptor, 0) }
    }

    func synchronize() throws {
        try FileSystem.check(.write, name) { fsync(descriptor) }
    }
}

/// Makes a write to a pipe whose reader has left fail with EPIPE, where SIGPIPE would end the process. The mask is the
/// thread's, so `body` must not suspend.
func withoutPipeSignal<Value>(_ body: () throws -> Value) rethrows -> Value {
    var pipeSignal: sigset_t = sigset_t()
    var previous: sigset_t = sigset_t()
    sigemptyset(&pipeSignal)
    sigaddset(&pipeSignal, SIGPIPE)
    pthread_sigmask(SIG_BLOCK, &pipeSignal, &previous)
    defer {
        // A signal that `body` raised is pending on this thread, and would arrive once unblocked.
        var noWait: timespec = timespec()
        let failure: Int32 = errno
        sigtimedwait(&pipeSignal, nil, &noWait)
        pthread_sigmask(SIG_SETMASK, &previous, nil)
        errno = failure
    }
    return try body()
}
