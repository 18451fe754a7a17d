import CCoCore

/// Runs a generator's steps, and its unwinding, on a scheduler of its own.
@usableFromInline
final class RemoteSteps: Sendable {
    private enum Phase {
        case idle
        case stepping(isCancelled: Bool)
        /// It is being unwound, and nothing else may touch it.
        case retired
    }

    private let scheduler: any CoroutineScheduler
    private let handle: SchedulerHandle
    private let core: GeneratorCore
    private let phase: Guarded<Phase> = Guarded(.idle)

    init(_ scheduler: any CoroutineScheduler, _ core: GeneratorCore) {
        self.scheduler = scheduler
        self.core = core
        handle = SchedulerHandle(scheduler)
    }

    /// The consuming coroutine goes there for the step.
    @usableFromInline
    func perform<Element>(_ step: () throws -> Element?) throws -> Element? {
        let before: Phase = phase.withLock { phase in
            defer { if case .idle = phase { phase = .stepping(isCancelled: false) } }
            return phase
        }
        switch before {
        case .retired:
            try co_checkCancellation()
            return nil
        case .stepping: throw CoError.misuse.because("this generator is already running a step")
        case .idle:
            defer { endStep() }
            return try cco_generator_is_finished(core.raw) && !cco_generator_is_cancelled(core.raw)
                ? step() : handle.visit(step)
        }
    }

    func cancel() {
        cco_generator_cancel(core.raw)
        let retires: Bool = phase.withLock { phase in
            switch phase {
            case .idle: phase = .retired
            case .stepping: phase = .stepping(isCancelled: true)
            case .retired: return false
            }
            return if case .retired = phase { true } else { false }
        }
        guard retires else { return }
        if !cco_generator_is_suspended(core.raw) { return }
        let hasUnwound: Bool = co_shield { (try? handle.visit(core.unwind)) != nil }
        if !hasUnwound { Launch(isDetached: true).start(on: scheduler, .managed { [core] _, _ in core.unwind() }) }
    }

    private func endStep() {
        let before: Phase = phase.withLock { phase in
            defer { phase = .idle }
            return phase
        }
        if case .stepping(isCancelled: true) = before { cancel() }
    }
}
