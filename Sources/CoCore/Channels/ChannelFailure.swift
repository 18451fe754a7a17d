import CCoCore
import Synchronization

/// The error that one or more channels were closed with. It is reported if they are released before anyone has got it.
@usableFromInline
final class ChannelFailure: Sendable {
    private let error: any Error
    private let isSeen: Atomic<Bool>

    init(_ error: any Error) {
        self.error = error
        isSeen = Atomic(error is CancellationError)
    }

    deinit {
        if !isSeen.load(ordering: .relaxed) { Coroutine.report(error) }
    }

    /// For a channel that a call has found closed.
    static func take(from channel: OpaquePointer) -> (any Error)? {
        cco_channel_failure(channel).map { Unmanaged<ChannelFailure>.fromOpaque($0).takeUnretainedValue().take() }
    }

    /// The caller takes over the duty to handle it.
    @discardableResult
    func take() -> any Error {
        isSeen.store(true, ordering: .relaxed)
        return error
    }

    /// Returns false if the channel was closed already.
    @discardableResult
    func close(_ channel: OpaquePointer) -> Bool {
        let reference: Unmanaged<ChannelFailure> = .passRetained(self)  // released by the engine, with the channel
        let wasOpen: Bool = cco_channel_fail(channel, reference.toOpaque())
        if !wasOpen { reference.release() }
        return wasOpen
    }
}
