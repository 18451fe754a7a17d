import CoCore

/// Catches `signals` and returns a channel that receives the number of each one that arrives.
///
/// They are caught from the moment of the call, whichever thread the kernel picks, and even if the process was started
/// with them blocked or ignored. Every open channel gets every signal that it asked for. Call `close()` or `cancel()`
/// on the channel to stop: when the last channel for a signal is closed, the signal does what it did before, so a
/// second Ctrl-C can end a program that is slow to stop.
///
/// Any thread may call this, and it never suspends. A cancelled `receive` leaves the signal in the channel.
///
/// - Throws: ``SystemCallError`` for a signal that cannot be caught, such as `SIGKILL`, or that reports a fault in
///   the running code, such as `SIGSEGV`.
public func co_signals(_ signals: Int32...) throws -> Chan<Int32> {
    let channel: Chan<Int32> = Chan(.unbounded)
    try SignalRouter.shared.subscribe(channel, to: Set(signals))
    let identifier: ObjectIdentifier = ObjectIdentifier(channel)
    channel.whenComplete { SignalRouter.shared.unsubscribe(identifier) }
    return channel
}
