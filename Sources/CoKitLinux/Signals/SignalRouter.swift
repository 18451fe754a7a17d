import CLinuxEvents
import CoCore
import Foundation

/// Owns the process's signal handlers, and passes each signal to the channels that want it.
///
/// The handler writes to a pipe, which a coroutine reads. A `signalfd` would need the signal blocked in every
/// thread, and a library cannot arrange that for threads that already run.
final class SignalRouter: @unchecked Sendable {  // `lock` guards the state.
    static let shared: SignalRouter = SignalRouter()

    /// Returning from a handler for one of these runs the faulty instruction again, for ever.
    private static let faults: Set<Int32> = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP]

    private let lock: NSLock = NSLock()
    private var subscribers: [ObjectIdentifier: (channel: Chan<Int32>, signals: Set<Int32>)] = [:]
    private var previousActions: [Int32: sigaction] = [:]
    /// Never closed, since a handler may be running at any time.
    private var pipe: (readEnd: Int32, writeEnd: Int32)?
    private var reader: Promise<Void>?

    func subscribe(_ channel: Chan<Int32>, to signals: Set<Int32>) throws {
        try lock.withLock {
            defer { restoreUnwantedSignals() }
            let writeEnd: Int32 = try startReading()
            for signal: Int32 in signals where previousActions[signal] == nil {
                var previous: sigaction = sigaction()
                guard !Self.faults.contains(signal), cokit_forward_signal(signal, writeEnd, &previous) == 0 else {
                    throw SystemCallError("catch signal \(signal)", code: EINVAL)
                }
                previousActions[signal] = previous
            }
            subscribers[ObjectIdentifier(channel)] = (channel, signals)
        }
        // A mask is inherited, so every thread may be blocking these. SIGPIPE has to stay blocked on that one.
        NetworkThread.pool.scheduleTask {
            for signal: Int32 in signals where signal != SIGPIPE { NetworkThread.changeSignalMask(SIG_UNBLOCK, signal) }
        }
    }

    func unsubscribe(_ identifier: ObjectIdentifier) {
        lock.withLock {
            subscribers[identifier] = nil
            restoreUnwantedSignals()
        }
    }

    private func restoreUnwantedSignals() {
        for signal: Int32 in previousActions.keys
        where !subscribers.values.contains(where: { $0.signals.contains(signal) }) {
            if var action: sigaction = previousActions.removeValue(forKey: signal) { sigaction(signal, &action, nil) }
        }
    }

    /// Returns the end of the pipe for handlers to write to.
    private func startReading() throws -> Int32 {
        var ends: [Int32] = pipe.map { [$0.readEnd, $0.writeEnd] } ?? [-1, -1]
        guard pipe != nil || cokit_pipe(&ends) == 0 else { throw SystemCallError("catch signals", code: errno) }
        let readEnd: Int32 = ends[0]
        pipe = (readEnd, ends[1])
        if reader?.isPending != true {
            reader = NetworkThread.run(name: "signals") { try self.deliverSignals(from: readEnd) }
        }
        return ends[1]
    }

    private func deliverSignals(from readEnd: Int32) throws {
        while true {
            try co_wait(readable: readEnd)
            var byte: UInt8 = 0
            if read(readEnd, &byte, 1) == 1 { deliver(Int32(byte)) }
        }
    }

    private func deliver(_ signal: Int32) {
        let channels: [Chan<Int32>] = lock.withLock {
            subscribers.values.filter { $0.signals.contains(signal) }.map(\.channel)
        }
        // A channel announces its end only once it is drained, so one closed with signals unread is found here.
        let closed: [Chan<Int32>] = channels.filter { !$0.trySend(signal) }
        for channel: Chan<Int32> in closed { unsubscribe(ObjectIdentifier(channel)) }
        if !closed.isEmpty, closed.count == channels.count { kill(getpid(), signal) }
    }
}
