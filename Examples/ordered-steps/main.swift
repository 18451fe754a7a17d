// Step 1, then three steps at once, then step 3, then step 4. Starting again cancels the run in flight and resets it.
// In Combine this takes futures, `flatMap` and `Zip3`.
import CoCore
import Dispatch

/// A callback API that takes a random time.
func perform(_ step: String, completion: @escaping @Sendable (String) -> Void) {
    DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(.random(in: 5...50))) { completion(step) }
}

func begin(_ step: String) -> Promise<String> {
    Promise { fulfill, _ in perform(step) { fulfill($0) } }
}

/// A screen with a start button, which lists the steps that are done.
@MainActor
final class Checklist {
    private var done: [String] = []
    private(set) var run: Coroutine?

    func start(afterStepOne: @escaping @MainActor () -> Void = {}) {
        print(run == nil ? "start" : "start again")
        run?.cancel()
        done = []
        run = co_launch_onmain { [self] in
            defer { print(co_isCancelled() ? "cancelled" : "finished") }
            try tick(co_await(begin("1")))
            afterStepOne()
            let (a, b, c): (String, String, String) = try co_await(begin("2a"), begin("2b"), begin("2c"))
            tick("\(a)+\(b)+\(c)")
            try tick(co_await(begin("3")))
            try tick(co_await(begin("4")))
        }
    }

    private func tick(_ step: String) {
        done.append(step)
        print("done:", done.joined(separator: ", "))
    }
}

let checklist: Checklist = Checklist()
try co_run {
    try co_onmain {
        // The second press comes while the three steps are in flight.
        checklist.start { DispatchQueue.main.async { checklist.start() } }
        while let run = checklist.run, !run.isFinished { try run.join() }
    }
}
