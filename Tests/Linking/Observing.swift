// A program of its own, since every switch takes the slower path in a process that has the Observation library.
import CoCore
import Dispatch
import Observation
import Synchronization

@Observable final class Model {
    var value = 0
}

/// Reads a model only after a wait, by when other coroutines have begun tracking of their own.
func hearsOfItsOwnChange() throws -> Bool {
    let model = Model()
    let hasHeard = Atomic(false)
    withObservationTracking {
        try? co_delay(.milliseconds(1))
        _ = model.value
    } onChange: {
        hasHeard.store(true, ordering: .relaxed)
    }
    model.value = 1
    return hasHeard.load(ordering: .relaxed)
}

for scheduler: (any CoroutineScheduler)? in [nil, CoPool(threads: 2), CoPool.balanced, DispatchQueue.global()] {
    let results = try co_run { try (0..<50).co_map(on: scheduler) { _ in try hearsOfItsOwnChange() } }
    precondition(results == Array(repeating: true, count: 50), "\(results)")
}
