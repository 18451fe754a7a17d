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

    /// An error that `isSeen` is not reported if nobody takes it.
    @inlinable @inline(__always)
    func answer<R>(_ answer: Result<R, any Error>, isSeen: Bool = false) {
        withSlot(for: Result<R, any Error>.self) { slot in
            slot.initialize(to: answer)
            let address: UInt = withExtendedLifetime(self) { cco_reply_answer(raw, slot) }
            if _fastPath(address == CCO_ADDRESS_DELIVERED) { return }
            let undelivered: Result<R, any Error> = slot.move()
            if address & 1 == 1 { return Self.settle(promiseAt: address - 1, with: undelivered, isSeen: isSeen) }
            if case .failure(let error) = undelivered, address == CCO_ADDRESS_NOBODY, !isSeen { Self.report(error) }
        }
    }

    @usableFromInline
    static func settle<R>(promiseAt address: UInt, with answer: Result<R, any Error>, isSeen: Bool) {
        let promise: UnsafeRawPointer = UnsafeRawPointer(bitPattern: address).unsafelyUnwrapped
        switch answer {
        case .success(let value): Unmanaged<PromiseState<R>>.fromOpaque(promise).takeRetainedValue().fulfill(value)
        case .failure(let error): reject(promise, with: error, isSeen: isSeen)
        }
    }

    /// It releases the promise, which `CoActor.send` retained.
    static func reject(_ promise: UnsafeRawPointer, with error: any Error, isSeen: Bool) {
        let core: PromiseCore = Unmanaged<PromiseCore>.fromOpaque(promise).takeRetainedValue()
        if !core.settle(PromiseCore.Failure(error: error, isSeen: isSeen)) && !isSeen { report(error) }
    }

    @usableFromInline
    static func report(_ error: any Error) {
        Coroutine.report(error)
    }
}
