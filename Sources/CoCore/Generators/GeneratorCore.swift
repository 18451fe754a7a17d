import CCoCore

/// All of a generator that does not depend on its element's type. A started body holds it, and the `Generator` does not
/// hold the body, so releasing that can unwind it. Sendable because one consumer at a time uses it.
@usableFromInline
final class GeneratorCore: @unchecked Sendable {
    /// Set once, at the end of `init`.
    private(set) var raw: OpaquePointer!
    let elementType: Any.Type
    /// Yields a value whose static type is not the element's.
    let yieldConverted: (Any, UInt64) throws -> Void
    private var body: ((UInt64) throws -> Void)?
    var parameter: Any?
    /// What the body threw, until a `next` has rethrown it.
    var failure: (any Error)?

    /// The one whose body is calling.
    static var current: GeneratorCore? {
        cco_generator_current().map { Unmanaged<GeneratorCore>.fromOpaque($0).takeUnretainedValue() }
    }

    init<Element>(stackSize: Int?, site: cco_site, _ body: @escaping (Yield<Element>) throws -> Void) {
        SwiftRuntime.prepare()
        elementType = Element.self
        yieldConverted = { value, serial in
            guard let element = value as? Element else {
                throw CoError.typeMismatch.because("a generator of \(Element.self) was yielded \(type(of: value))")
            }
            try Yield<Element>(serial: serial)(element)
        }
        self.body = { try body(Yield(serial: $0)) }
        raw = cco_generator_create(
            { context, _ in Unmanaged<GeneratorCore>.fromOpaque(context).takeUnretainedValue().runBody() },
            Unmanaged.passUnretained(self).toOpaque(), engineStackSize(stackSize), site)
    }

    deinit {
        cco_generator_free(raw)
        if let failure { Coroutine.reportOvertaken(failure) }
    }

    private func runBody() {
        guard let body = body.take() else { return }
        do {
            try handingOn { try body(cco_generator_serial(raw)) }
        } catch {
            if !(error is CancellationError && cco_generator_is_cancelled(raw)) { failure = error }
        }
    }

    /// For a step that gave no value. It returns if the generator has simply ended.
    @usableFromInline
    func endStep(_ step: UInt) throws {
        let status: cco_status = cco_status(UInt32(step))
        if status == CCO_ABANDONED { return }
        guard status == CCO_CLOSED else { throw status.error }
        cco_generator_reap(raw)
        if let failure = failure.take() { throw failure }
        if cco_generator_is_cancelled(raw) { try co_checkCancellation() }
        if cco_generator_was_interrupted(raw) {
            throw CoError.abandoned.because("a deadline or a cancellation of its consumer has unwound this generator")
        }
    }

    func unwind() {
        cco_generator_unwind(raw)
        withExtendedLifetime(self) {}
    }
}
