import CCoCore
import CLinuxEvents
import CoCore
import Foundation

/// Sends to a descriptor that is someone else's. Other processes may share its flags, so it cannot be made non-blocking.
final class DescriptorSink: Sink, @unchecked Sendable {  // `lastSend` is guarded, and the rest are constants.
    /// How long the exit of a program that is being stopped waits for a reader that takes nothing, in milliseconds.
    private static let patienceWhenStopping: Int32 = 500

    /// Those whose writers are alive, for the exit to flush.
    private static let living: Guarded<[ObjectIdentifier: DescriptorSink]> = {
        atexit { DescriptorSink.flushAll() }
        return Guarded([:])
    }()

    private enum Outcome {
        case sent
        case cancelled
        case failed
    }

    private let descriptor: Int32
    /// What the descriptor was open on at first.
    private let original: stat?
    private let ownBuffer: WriteBuffer
    /// Its lock is held for each system call as well, so that the exit can take over from a coroutine at any moment.
    private let lastSend: Guarded<Outcome> = Guarded(.sent)

    init(_ descriptor: Int32, for ownBuffer: WriteBuffer) {
        (self.descriptor, self.ownBuffer) = (descriptor, ownBuffer)
        original = FileSystem.status(ofDescriptor: descriptor)
        Self.living.withLock { $0[ObjectIdentifier(self)] = self }
    }

    func send(_ buffer: WriteBuffer) throws {
        guard !buffer.unsent.isEmpty else { return }
        do {
            let status: stat = try currentStatus()
            if status.isRegularFile || status.isDisk {
                // A disk always counts as ready. The shield keeps the buffer from being used while the write runs.
                try co_checkCancellation()
                let writeAll: () throws -> Void = { while try self.attempt(buffer, status) != true {} }
                return try cco_may_block() ? writeAll() : co_shield { try BlockingStep().run(writeAll) }
            }
            while try attempt(buffer, status) != true { try co_wait(writable: descriptor) }
        } catch {
            lastSend.withLock { $0 = error is CancellationError ? .cancelled : .failed }
            throw error
        }
    }

    func finish(_ buffer: WriteBuffer, mayWait: Bool) throws {
        defer { _ = Self.living.withLock { $0.removeValue(forKey: ObjectIdentifier(self)) } }
        guard mayWait, !buffer.unsent.isEmpty else { return }
        try checkStillOpen()
        if Coroutine.current != nil { try send(buffer) } else { _ = try sendOnThisThread(patience: -1) }
    }

    /// Returns whether all is sent, or nil if there was no room.
    private func attempt(_ buffer: WriteBuffer, _ status: stat) throws -> Bool? {
        try lastSend.withLock { (outcome: inout Outcome) throws -> Bool? in
            let bytes: UnsafeRawBufferPointer = buffer.unsent
            guard let count: Int = bytes.isEmpty ? 0 : try write(bytes, status) else { return nil }
            outcome = .sent
            return buffer.didSend(count, of: bytes)
        }
    }

    private func write(_ bytes: UnsafeRawBufferPointer, _ status: stat) throws -> Int? {
        if status.isRegularFile || status.isDisk {
            return try SystemCallError.unlessWaiting(
                Glibc.write(descriptor, bytes.baseAddress, bytes.count), "write to descriptor \(descriptor)")
        }
        return try withoutPipeSignal {
            try SystemCallError.unlessWaiting(
                cokit_write_without_waiting(descriptor, status.st_mode, bytes.baseAddress, bytes.count),
                "write to descriptor \(descriptor)")
        }
    }

    /// Asked at each send, since a program may redirect its standard descriptors.
    private func currentStatus() throws -> stat {
        guard let status: stat = FileSystem.status(ofDescriptor: descriptor) else {
            throw SystemCallError("write to descriptor \(descriptor)", code: EBADF)
        }
        return status
    }

    /// A flush that the program did not ask for may come after it has closed the descriptor, and opened another file
    /// under that number.
    private func checkStillOpen() throws {
        guard descriptor > STDERR_FILENO else { return }
        guard let original, FileSystem.status(ofDescriptor: descriptor)?.isSameFile(as: original) == true else {
            throw SystemCallError(
                "write to descriptor \(descriptor)", code: EBADF, reason: "it was closed before its writer was flushed")
        }
    }

    /// Returns false if the reader took nothing for `patience` milliseconds. A negative patience has no end.
    private func sendOnThisThread(patience: Int32) throws -> Bool {
        let status: stat = try currentStatus()
        while try attempt(ownBuffer, status) != true {
            var room: pollfd = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
            if poll(&room, 1, patience) == 0 { return false }
        }
        return true
    }

    /// Output that is lost here must not pass for a success, so the exit status becomes 1.
    private static func flushAll() {
        var hasFailed: Bool = false
        for sink: DescriptorSink in living.withLock({ Array($0.values) }) {
            do {
                try sink.flushAtExit()
            } catch let error as SystemCallError where error.code == EPIPE {
                // The reader has had all that it wants, as `head` has.
            } catch {
                hasFailed = true
                complain("\(error)")
            }
        }
        // glibc runs the remaining handlers, and then uses the later status.
        if hasFailed { exit(1) }
    }

    /// A slow reader is waited for, but a signal must still be able to end the program. One that has been told to stop
    /// already, or has given up a wait for this reader, does not wait long.
    private func flushAtExit() throws {
        ownBuffer.seal()  // so that a later exit handler's writes are sent at once
        let last: Outcome = lastSend.withLock { $0 }
        guard last != .failed, !ownBuffer.unsent.isEmpty else { return }
        try checkStillOpen()
        let isStopping: Bool = SignalRouter.shared.stopCatching() || last == .cancelled
        if try !sendOnThisThread(patience: isStopping ? Self.patienceWhenStopping : -1) {
            Self.complain(
                "\(ownBuffer.unsent.count) bytes for descriptor \(descriptor) were dropped, as nobody reads it")
        }
    }

    /// Standard error may be the very pipe that is full.
    private static func complain(_ text: String) {
        let line: String = "CoKit: at exit: \(text)\n"
        let sink: DescriptorSink = DescriptorSink(STDERR_FILENO, for: WriteBuffer())
        _ = try? Array(line.utf8).withUnsafeBytes { try sink.write($0, sink.currentStatus()) }
    }
}
