import CCoCore
import Glibc

/// A running piece of code with a stack of its own. Releasing this handle does not stop it.
///
/// Sendable because the engine does the locking, and `locals` belongs to the coroutine's own code.
public final class Coroutine: @unchecked Sendable, CoCancellable, CustomStringConvertible {
    /// It waits in the engine's record until the coroutine starts.
    @usableFromInline
    package enum Body {
        /// What it throws is reported.
        case plain(() throws -> Void)
        /// What it throws fails the group, which outlasts its members.
        case member(() throws -> Void, Unmanaged<GroupCore>)
        /// The same, for members that share one closure and differ in its argument. It throws what it leaves pending.
        case memberAt(UnsafeMutableRawPointer, Unmanaged<SharedBody>, Unmanaged<GroupCore>)
        /// Always called, with the engine's record and whether the real body may run. It makes no handle.
        case bare((OpaquePointer, cco_status) -> Void)
        /// Always called, with the reason if the real body must not run.
        case managed((Coroutine, (any Error)?) -> Void)
    }

    final class Locals {
        var specifics: [String: Any] = [:]
        var lastError: (any Error)?
        var callingTask: CallingTask?
    }

    let raw: OpaquePointer
    @exclusivity(unchecked) private var storedLocals: Locals?

    /// The coroutine that is calling, or nil outside one. In a generator's body it is the consumer.
    public static var current: Coroutine? {
        cco_coroutine_current().map(handleOrNew)
    }

    /// Describes the live coroutines as a tree, with those that are alike counted once: name, launch site and state,
    /// what they wait on and for how long, and the backtrace if they are parked. Any code may call it at any time.
    public static func dump() -> String {
        let text: UnsafeMutablePointer<CChar> = cco_dump()
        defer { free(text) }
        return String(cString: text)
    }

    /// The name that it was launched with.
    public var name: String? { cco_coroutine_name(raw).map { String(cString: $0) } }

    /// Whether its body has ended, or will never run.
    public var isFinished: Bool { cco_coroutine_is_finished(raw) }

    /// Whether it has been cancelled. Once true, it stays true.
    public var isCancelled: Bool { cco_coroutine_is_cancelled(raw) }

    /// Its name and launch site.
    public var description: String {
        let site: cco_site = cco_coroutine_site(raw)
        return "coroutine \(name.map { "\"\($0)\" " } ?? "")launched at \(String(cString: site.file)):\(site.line)"
    }

    /// Cancels it and its descendants: their suspending calls throw `CancellationError` from now on.
    /// Any code may call it, and it does not wait.
    public func cancel() {
        cco_cancel(raw)
    }

    /// Waits until it has ended. What its body threw goes to ``onUnhandledError``, not here.
    ///
    /// Any number of coroutines may call it. Cancelling one ends that wait only.
    public func join() throws {
        try cco_join(raw).check()
    }

    /// Cancels it, even if the caller is cancelled too, and then waits as ``join()`` does.
    public func cancelAndJoin() throws {
        cancel()
        try join()
    }

    /// Calls back once it has ended, as if outside a coroutine. Any code may call it.
    @preconcurrency
    public func whenComplete(_ callback: @escaping @Sendable () -> Void) {
        Observer().start(cco_case(CCO_CASE_LATCH, cco_coroutine_ended(raw))) { _ in callback() }
    }

    /// Only for its creator before it starts, and for its own code.
    @usableFromInline
    init(adopting raw: OpaquePointer) {
        self.raw = raw
        cco_coroutine_retain(raw)
        cco_coroutine_room(raw).pointee.handle = Unmanaged.passRetained(self).toOpaque()
    }

    deinit {
        cco_release(raw)
    }

    private static func handle(of raw: OpaquePointer) -> Coroutine? {
        cco_coroutine_room(raw).pointee.handle.map { Unmanaged<Coroutine>.fromOpaque($0).takeUnretainedValue() }
    }

    /// Only for its own code, during which the engine keeps the handle alive.
    @inline(__always)
    private static func withHandle(of raw: OpaquePointer, _ body: (Coroutine) -> Void) {
        guard let handle = cco_coroutine_room(raw).pointee.handle else { return }
        Unmanaged<Coroutine>.fromOpaque(handle)._withUnsafeGuaranteedRef(body)
    }

    static func handleOrNew(for raw: OpaquePointer) -> Coroutine {
        handle(of: raw) ?? Coroutine(adopting: raw)
    }

    @inlinable @inline(__always)
    static func room(of raw: OpaquePointer) -> UnsafeMutablePointer<Body> {
        UnsafeMutableRawPointer(cco_coroutine_room(raw)).assumingMemoryBound(to: Body.self)
    }

    /// The calling coroutine's, if it has any yet.
    static var existingLocals: Locals? { cco_coroutine_current().flatMap(handle)?.storedLocals }

    /// Calls `body` with those, if there are any, and without the cost of retaining them.
    @inline(__always)
    static func withExistingLocals(_ body: (Locals) -> Void) {
        guard let raw = cco_coroutine_current() else { return }
        withHandle(of: raw) {
            unsafeBitCast($0.storedLocals, to: Unmanaged<Locals>?.self)?._withUnsafeGuaranteedRef(body)
        }
    }

    var locals: Locals {
        if let storedLocals { return storedLocals }
        let fresh: Locals = Locals()
        storedLocals = fresh
        return fresh
    }

    /// What the engine calls once, on the coroutine's stack, or elsewhere with the reason that it has none. Every launch
    /// asks for it, and so prepares the runtime.
    @usableFromInline
    static var entry: cco_completion {
        SwiftRuntime.prepare()
        return { Coroutine.enter(OpaquePointer($0), $1) }
    }

    @inline(__always)
    private static func enter(_ raw: OpaquePointer, _ status: cco_status) {
        assert(MemoryLayout<Body>.size <= MemoryLayout<cco_room>.offset(of: \.handle)!)
        switch room(of: raw).move() {
        case .plain(let body):
            do {
                try status.check()
                try handingOn(body)
            } catch {
                handleOrNew(for: raw).reportUnlessCancelled(error)
            }
        case .member(let body, let group): runMember(raw, status, of: group) { try handingOn(body) }
        case .memberAt(let place, let body, let group):
            runMember(raw, status, of: group) { try body._withUnsafeGuaranteedRef { try $0.call(place) } }
        case .bare(let body): body(raw, status)
        case .managed(let body): body(handleOrNew(for: raw), status.succeeded ? nil : status.error)
        }
        withHandle(of: raw) { handle in
            while _slowPath(handle.storedLocals != nil) { _ = handle.storedLocals.take() }  // a deinit may set more
        }
    }

    @inline(__always)
    private static func runMember(
        _ raw: OpaquePointer, _ status: cco_status, of group: Unmanaged<GroupCore>, _ body: () throws -> Void
    ) {
        do {
            try status.check()
            try body()
        } catch {
            group.takeUnretainedValue().memberFailed(error, wasCancelled: cco_coroutine_is_cancelled(raw))
        }
    }

    func isOwnCancellation(_ error: any Error) -> Bool {
        error is CancellationError && isCancelled
    }

    @inline(never)
    package func reportUnlessCancelled(_ error: any Error) {
        if !isOwnCancellation(error) { Coroutine.report(error, from: self) }
    }
}
