import CoCore
import Foundation

@MainActor private var visits = 0

private func sayOnMainQueue(_ line: String) {
    dispatchPrecondition(condition: .onQueue(.main))
    say(line)
}

/// Starts on the pool, visits the main actor, and comes back.
private func visitMainActor() throws {
    let count = try co_onmain {
        try co_delay(.milliseconds(1))
        MainActor.assertIsolated()
        visits += 1
        return visits
    }
    dispatchPrecondition(condition: .notOnQueue(.main))
    say("visit \(count)")
    try co_launch_onmain {
        try co_pause()
        visits += 1
        sayOnMainQueue("visit \(visits)")
    }.join()
}

func runFromTopLevel() throws {
    DispatchQueue.main.async { say("block") }
    let early = co_launch { sayOnMainQueue("launched") }
    say("top level")
    try co_run {
        try early.join()
        try co_async(on: CoPool.shared) { try visitMainActor() }.await()
        try co_task { @MainActor in sayOnMainQueue("task") }.await()
    }
}

func launchThenDispatchMain() -> Never {
    DispatchQueue.main.async {
        say("block")
        co_launch { sayOnMainQueue("launched from a block") }
    }
    co_launch {
        sayOnMainQueue("launched")
        try co_async(on: CoPool.shared) { try visitMainActor() }.await()
        exit(0)
    }
    say("top level")
    dispatchMain()
}

func runInsideMainBlock() -> Never {
    DispatchQueue.main.async {
        DispatchQueue.main.async {
            say("next block")
            exit(0)
        }
        say("co_run \(outcome { try co_run { try co_delay(.milliseconds(5)) } })")
    }
    dispatchMain()
}
