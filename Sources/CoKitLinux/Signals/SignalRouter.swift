import CLinuxEvents
import CoCore
import Foundation

/// Owns the process's signal handlers, and passes each signal to the channels that want it.
///
/// A signal comes in one of two ways, and a coroutine reads each. If some thread takes it, the handler writes to a
/// pipe. If every thread blocks it, it is read from a `signalfd`. So no thread's mask is ever changed.
final class SignalRouter: @unchecked Sendable {  // `lock` guards the state.
    static let shared: SignalRouter = SignalRouter()

    /// Returning from a handler for one of these runs the faulty instruction again, for ever.
    private static let faults: Set<Int32> = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP]

    private let lock: NSLock = NSLock()
    private var subscribers: [ObjectIdentifier: (channel: Chan<Int32>, signals: Set<Int32>)] = [:]
    private var previousActions: [Int32: sigaction] = [:]
    /// Never closed, since a handler may be running at any time.
    private var inlets: (handlersEnd: Int32, blockedSignals: Int32)?
    private var hasCaughtStop: Bool = false

    func subscribe(_ channel: Chan<Int32>, to signals: Set<Int32>) throws {
        try lock.withLock {
            defer { restoreUnwantedSignals() }
            let writeEnd: Int32 = try inlets?.handlersEnd ?? startReading()
            for signal: Int32 in signals where previousActions[signal] == nil {
                var previous: sigaction = sigaction()
                guard !Self.faults.contains(signal), cokit_forward_signal(signal, writeEnd, &previous) == 0 else {
                    throw SystemCallError("catch signal \(signal)", code: EINVAL)
                }
                previousActions[signal] = previous
            }
            subscribers[ObjectIdentifier(channel)] = (channel, signals)
        }
    }

    /// For a program that is exiting, whose channels nobody reads any more: each signal does what it did before.
    /// Returns whether SIGINT or SIGTERM was ever caught.
    func stopCatching() -> Bool {
        lock.withLock {
            // The channels stay, since releasing one would call back into `unsubscribe` under the lock.
            subscribers = subscribers.mapValues { ($0.channel, []) }
            restoreUnwantedSignals()
            return hasCaughtStop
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
        guard let inlet: Int32 = inlets?.blockedSignals else { return }
        var wanted: sigset_t = sigset_t()
        for signal: Int32 in previousActions.keys { sigaddset(&wanted, signal) }
        signalfd(inlet, &wanted, 0)
    }

    /// Returns the end of the pipe for handlers to write to.
    private func startReading() throws -> Int32 {
        var none: sigset_t = sigset_t()
        var ends: [Int32] = [-1, -1]
        let blocked: Int32 = signalfd(-1, &none, O_NONBLOCK | O_CLOEXEC)
        guard blocked >= 0, cokit_pipe(&ends) == 0 else {
            let error: SystemCallError = SystemCallError("catch signals", code: errno)
            if blocked >= 0 { close(blocked) }
            throw error
        }
        inlets = (ends[1], blocked)
        deliverSignals(from: ends[0], recordSize: 1) { Int32($0[0]) }
        deliverSignals(from: blocked, recordSize: MemoryLayout<signalfd_siginfo>.size) {
            $0.withUnsafeBytes { $0.loadUnaligned(as: Int32.self) }
        }
        return ends[1]
    }

    private func deliverSignals(from inlet: Int32, recordSize: Int, number: @escaping @Sendable ([UInt8]) -> Int32) {
        _ = NetworkThread.run(name: "signals") {
            while true {
                try co_wait(readable: inlet)
                var record: [UInt8] = Array(repeating: 0, count: recordSize)
                if read(inlet, &record, recordSize) == recordSize { self.deliver(number(record)) }
            }
        }
    }

    private func deliver(_ signal: Int32) {
        let channels: [Chan<Int32>] = lock.withLock {
            if signal == SIGINT || signal == SIGTERM { hasCaughtStop = true }
            return subscribers.values.filter { $0.signals.contains(signal) }.map(\.channel)
        }
        // A channel announces its end only once it is drained, so one closed with signals unread is found here.
        let closed: [Chan<Int32>] = channels.filter { !$0.trySend(signal) }
        for channel: Chan<Int32> in closed { unsubscribe(ObjectIdentifier(channel)) }
        if !closed.isEmpty, closed.count == channels.count { kill(getpid(), signal) }
    }
}
