import CoreFoundation
import Foundation

extension RunLoop {
    /// A scheduler that runs coroutines on this run loop's thread, in order, while the loop runs in a common mode.
    ///
    /// It can be used from any thread. It counts as an input source, so `run()` does not return until the scheduler
    /// and the coroutines on it are gone.
    public var co_scheduler: some CoroutineScheduler {
        RunLoopScheduler(on: self)
    }
}

private final class RunLoopScheduler: CoroutineScheduler {
    private let source: RunLoopTaskSource = RunLoopTaskSource()

    init(on runLoop: RunLoop) {
        // Foundation hides a loop's `CFRunLoop`, so the source attaches itself from the loop's own thread.
        // Adding a timer wakes a sleeping loop, which `RunLoop.perform` does not.
        runLoop.add(Timer(timeInterval: 0, repeats: false) { [source] _ in source.attach() }, forMode: .common)
    }

    deinit {
        source.add { [source] in source.detach() }
    }

    func scheduleTask(_ task: @escaping @Sendable () -> Void) {
        source.add(task)
    }
}

private final class RunLoopTaskSource: @unchecked Sendable {  // `lock` guards the other properties.
    private let lock: NSLock = NSLock()
    private var attachment: (loop: CFRunLoop, source: CFRunLoopSource)?
    private var incoming: [@Sendable () -> Void] = []
    /// Older than all of `incoming`, with the oldest last.
    private var outgoing: [@Sendable () -> Void] = []

    func add(_ task: @escaping @Sendable () -> Void) {
        lock.withLock { incoming.append(task) }
        signalIfPending()
    }

    /// On the loop's thread. The source's context retains this object, and releases it when the source goes.
    func attach() {
        var context: CFRunLoopSourceContext = CFRunLoopSourceContext()
        context.info = Unmanaged.passRetained(self).toOpaque()
        context.release = { Unmanaged<RunLoopTaskSource>.fromOpaque($0!).release() }
        context.perform = { Unmanaged<RunLoopTaskSource>.fromOpaque($0!).takeUnretainedValue().runOldest() }
        let source: CFRunLoopSource = CFRunLoopSourceCreate(nil, 0, &context)
        CFRunLoopAddSource(CFRunLoopGetCurrent(), source, kCFRunLoopCommonModes)
        lock.withLock { attachment = (CFRunLoopGetCurrent(), source) }
        signalIfPending()
    }

    func detach() {
        CFRunLoopSourceInvalidate(lock.withLock { attachment.take() }?.source)
    }

    /// One task for each turn of the loop, so that its timers and other sources are never starved.
    private func runOldest() {
        let task: (@Sendable () -> Void)? = lock.withLock {
            if outgoing.isEmpty { outgoing = exchange(&incoming, with: []).reversed() }
            return outgoing.popLast()
        }
        // Before the task, which may run the loop again and wait for a later one.
        signalIfPending()
        task?()
    }

    private func signalIfPending() {
        let target: (loop: CFRunLoop, source: CFRunLoopSource)? = lock.withLock {
            incoming.isEmpty && outgoing.isEmpty ? nil : attachment
        }
        guard let (loop, source): (CFRunLoop, CFRunLoopSource) = target else { return }
        CFRunLoopSourceSignal(source)
        CFRunLoopWakeUp(loop)
    }
}
