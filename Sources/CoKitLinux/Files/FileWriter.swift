import Foundation

/// A file, pipe or device that is open for writing, and closed on release. Every call may block.
final class FileWriter: Sendable {
    /// The path that errors name.
    let name: String
    private let descriptor: Int32

    init(_ path: String, flags: Int32, mode: mode_t = 0o666, reportedAs name: String? = nil) throws {
        self.name = name ?? path
        descriptor = try FileSystem.check(.write, name ?? path) {
            open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | flags, mode)
        }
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
        let writer: FileWriter = try FileWriter(path, flags: options.contains(.withoutOverwriting) ? O_EXCL : O_TRUNC)
        try writer.append(data)
        try writer.reportDelayedErrors()
    }

    func append(_ data: Data) throws {
        func writeAll() throws {
            try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                var offset: Int = 0
                while offset < bytes.count {
                    offset += try FileSystem.check(.write, name) {
                        Glibc.write(descriptor, bytes.baseAddress?.advanced(by: offset), bytes.count - offset)
                    }
                }
            }
        }
        let mayBePipe: Bool = lseek(descriptor, 0, SEEK_CUR) < 0
        try mayBePipe ? withoutPipeSignal(writeAll) : writeAll()
    }

    var status: stat? { FileSystem.status(ofDescriptor: descriptor) }

    /// Whether `path` still leads to this file.
    func isNamed(_ path: String) -> Bool {
        status.flatMap { FileSystem.status(of: path)?.isSameFile(as: $0) } == true
    }

    /// Locks the file until it is closed. False if someone else has it locked.
    func lock() -> Bool {
        flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK
    }

    func truncate() throws {
        try FileSystem.check(.write, name) { ftruncate(descriptor, 0) }
    }

    func synchronize() throws {
        try FileSystem.check(.write, name) { fsync(descriptor) }
    }

    /// A network file system may report a full disk only when a descriptor is closed, which `deinit` cannot pass on.
    private func reportDelayedErrors() throws {
        let duplicate: Int32 = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
        if duplicate >= 0 && close(duplicate) != 0 && errno != EINTR {
            throw CocoaError(errno: errno, on: .write, path: name)
        }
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
