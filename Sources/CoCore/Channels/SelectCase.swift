import CCoCore

/// One of the things that a `co_select` may do. It does nothing until it is chosen, and can be used again.
public struct SelectCase<R> {
    /// What a case must do around the wait, whether or not it is chosen.
    @usableFromInline
    struct Bracket {
        @usableFromInline let begin: (UnsafeMutableRawPointer) -> Void
        /// Also told whether the case happened.
        @usableFromInline let end: (UnsafeMutableRawPointer, Bool) -> Void

        @usableFromInline
        init(
            begin: @escaping (UnsafeMutableRawPointer) -> Void, end: @escaping (UnsafeMutableRawPointer, Bool) -> Void
        ) {
            self.begin = begin
            self.end = end
        }
    }

    @usableFromInline let raw: cco_case
    @usableFromInline let slotSize: Int
    @usableFromInline let bracket: Bracket?
    /// Runs once it is chosen. It also keeps the source alive.
    @usableFromInline let finish: (UnsafeMutableRawPointer, cco_status) throws -> R

    @inlinable
    init(
        _ raw: cco_case, slotSize: Int = 0, bracket: Bracket? = nil,
        finish: @escaping (UnsafeMutableRawPointer, cco_status) throws -> R
    ) {
        self.raw = raw
        self.slotSize = (slotSize + slotAlignment - 1) & ~(slotAlignment - 1)
        self.bracket = bracket
        self.finish = finish
    }

    /// Ready once `delay` has passed since the `co_select` began.
    public static func after(_ delay: Duration, _ then: @escaping () throws -> R) -> SelectCase {
        var raw: cco_case = cco_case(CCO_CASE_AFTER, nil)
        raw.nanoseconds = delay.engineNanoseconds
        return SelectCase(raw) { _, _ in try then() }
    }

    /// Ready when `co_wait(readable:)` would return. With a descriptor that is not open it throws ``CoError/misuse``.
    public static func readable(_ descriptor: Int32, _ then: @escaping () throws -> R) -> SelectCase {
        SelectCase(CCO_CASE_READABLE, descriptor, then)
    }

    /// Ready when `co_wait(writable:)` would return. With a descriptor that is not open it throws ``CoError/misuse``.
    public static func writable(_ descriptor: Int32, _ then: @escaping () throws -> R) -> SelectCase {
        SelectCase(CCO_CASE_WRITABLE, descriptor, then)
    }

    private init(_ kind: cco_case_kind, _ descriptor: Int32, _ then: @escaping () throws -> R) {
        self.init(cco_case(kind, OpaquePointer(cco_descriptor_source(descriptor)))) { _, status in
            try status.check()
            return try then()
        }
    }

    /// Chosen when no other case is ready, so that the `co_select` does not wait.
    public static func otherwise(_ then: @escaping () throws -> R) -> SelectCase {
        SelectCase(cco_case(CCO_CASE_OTHERWISE, nil)) { _, _ in try then() }
    }
}

/// The most that any Swift type asks for.
@inlinable var slotAlignment: Int { 16 }

extension Chan {
    /// A case that receives an element, or nil once the channel is closed and drained; one that was closed with an
    /// error throws that instead. Unless it is chosen it takes none.
    @inlinable
    public func onReceive<R>(_ then: @escaping (sending Element?) throws -> R) -> SelectCase<R> {
        onReceipt(throwsFailure: true, then)
    }

    @inlinable @inline(__always)
    func onReceipt<R>(throwsFailure: Bool, _ then: @escaping (sending Element?) throws -> R) -> SelectCase<R> {
        SelectCase(cco_case(CCO_CASE_RECEIVE, raw), slotSize: MemoryLayout<Element>.stride) { slot, status in
            if _slowPath(!status.succeeded) && throwsFailure { try self.checkEnd(status) }
            return try then(
                handedOver(status.succeeded ? .some(slot.assumingMemoryBound(to: Element.self).move()) : nil))
        }
    }
}

extension Chan where Element: Sendable {
    /// A case that sends `element`, each time that it is chosen. On a closed channel it is ready, and throws
    /// ``CoError/closed``.
    @inlinable
    public func onSend<R>(_ element: Element, _ then: @escaping () throws -> R) -> SelectCase<R> {
        let bracket: SelectCase<R>.Bracket = SelectCase<R>.Bracket(
            begin: { $0.initializeMemory(as: Element.self, to: element) },
            end: { slot, wasSent in
                if !wasSent { slot.assumingMemoryBound(to: Element.self).deinitialize(count: 1) }
            })
        let size: Int = MemoryLayout<Element>.stride
        return SelectCase(cco_case(CCO_CASE_SEND, raw), slotSize: size, bracket: bracket) { _, status in
            try withExtendedLifetime(self) { try status.check() }
            return try then()
        }
    }
}

extension Promise {
    /// A case that is ready once the promise is settled. Losing the select does not cancel the promise.
    public func onResult<R>(_ then: @escaping (Result<Value, any Error>) throws -> R) -> SelectCase<R> {
        let bracket: SelectCase<R>.Bracket = SelectCase<R>.Bracket(
            begin: { _ in self.state.addWaiter() }, end: { _, _ in self.state.removeWaiter(cancels: false) })
        return SelectCase(cco_case(CCO_CASE_LATCH, state.latch), bracket: bracket) { _, _ in
            try then(self.state.outcome)
        }
    }
}
