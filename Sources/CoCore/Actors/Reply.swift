import CCoCore

/// The right to answer one message. The first answer wins, and releasing it unused answers that it was abandoned.
/// Sendable because the engine does the locking.
@usableFromInline
final class Reply: @unchecked Sendable {
    @usableFromInline let raw: UnsafeMutablePointer<cco_reply>

    init(_ mailbox: OpaquePointer) {
        raw = cco_reply_create(mailbox)
    }

    deinit {
        cco_reply_free(raw)
    }

    @inlinable @inline(__always)
    func answer<R: Sendable>(_ value: consuming R) {
        var unsent: R? = consume value
        withSlot(for: R.self) { slot in
            slot.initialize(to: unsent.take().unsafelyUnwrapped)
            let address: UInt = withExtendedLifetime(self) { cco_reply_answer(raw, slot) }
            if _slowPath(address != CCO_ADDRESS_DELIVERED) { Self.fulfillOrDrop(slot, address: address) }
        }
    }

    /// An error that `isSeen` is not reported if nobody takes it.
    func fail(_ error: any Error, isSeen: Bool = false) {
        withSlot(for: (any Error).self) { slot in
            slot.initialize(to: error)
            let address: UInt = withExtendedLifetime(self) { cco_reply_fail(raw, slot) }
            if address == CCO_ADDRESS_DELIVERED { return }
            slot.deinitialize(count: 1)
            if let promise = Self.promise(at: address) { return Self.reject(promise, with: error, isSeen: isSeen) }
            if address == CCO_ADDRESS_NOBODY && !isSeen { Coroutine.report(error) }
        }
    }

    @inlinable
    static func fulfillOrDrop<R: Sendable>(_ slot: UnsafeMutablePointer<R>, address: UInt) {
        let value: R = slot.move()
        guard let promise = promise(at: address) else { return }
        Unmanaged<PromiseState<R>>.fromOpaque(promise).takeRetainedValue().fulfill(value)
    }

    @inlinable
    static func promise(at address: UInt) -> UnsafeRawPointer? {
        address & 1 == 1 ? UnsafeRawPointer(bitPattern: address - 1) : nil
    }

    /// It releases the promise, which `CoActor.send` retained.
    static func reject(_ promise: UnsafeRawPointer, with error: any Error, isSeen: Bool) {
        let core: PromiseCore = Unmanaged<PromiseCore>.fromOpaque(promise).takeRetainedValue()
        if !core.fail(PromiseCore.Failure(error: error, isSeen: isSeen)) && !isSeen { Coroutine.report(error) }
    }
}
