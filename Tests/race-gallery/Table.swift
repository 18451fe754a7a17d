import CoTesting

private let mostStressRuns: Int = 10_000
private let longestStress: Duration = .seconds(10)
/// A run that takes this long is counted as stuck.
private let stuck: Duration = .seconds(1)

extension Bug {
    /// One from each of 20 seeds.
    func counterexamples() async throws -> [CoCounterexample] {
        var all: [CoCounterexample] = []
        for seed: UInt64 in 0..<20 {
            guard let found: CoCounterexample = try await explore(seed: seed) else {
                throw Broken(description: "\(name) was not found from seed \(seed)")
            }
            all.append(found)
        }
        return all
    }

    /// Runs it again and again on real threads, and says how many runs it took to fail.
    fileprivate func stress() async -> String {
        let start: ContinuousClock.Instant = .now
        var runs: Int = 0
        while runs < mostStressRuns, start.duration(to: .now) < longestStress {
            runs += 1
            let run: Promise<Void> =
                switch program {
                case .coroutines(let body): co_async(on: CoPool.shared) { try body(false) }
                case .tasks(let body): co_task { try await body(false) }
                }
            if (try? await co_async { try co_timeout(stuck) { try run.await() } }.value) == nil { return "\(runs)" }
        }
        return "not in \(runs)"
    }
}

func printTable() async throws {
    print(
        "| Bug | In | Runs, median | Runs, worst | Forced switches | Runs of a stress loop |\n|---|---|---|---|---|---|"
    )
    for bug: Bug in Bug.all {
        let found: [CoCounterexample] = try await bug.counterexamples()
        let runs: [Int] = found.map(\.run).sorted()
        let switches: [Int] = found.map(\.forcedSwitches).sorted()
        let kind: String = if case .tasks = bug.program { "async code" } else { "coroutines" }
        print("| \(bug.name) | \(kind) | \(runs[10]) | \(runs[19]) | \(switches[10]) | \(await bug.stress()) |")
    }
    // Each pause is one step, and each call of an actor is two: the hop there and the hop back.
    let coroutines: Duration = try await co_blocking {
        try ContinuousClock().measure {
            try co_explore(runs: 100) {
                for _ in 0..<4 { co_launch { for _ in 0..<2500 { try co_pause() } } }
            }
        }
    }.value
    let tasks: Duration = try await ContinuousClock().measure {
        try await co_explore(runs: 100) {
            let tally: Tally = Tally()
            await withTaskGroup { group in
                for _ in 0..<4 { group.addTask { for call: Int in 0..<1250 { last.value = await tally.add(call) } } }
            }
        }
    }
    print(
        "\nMillions of steps a second: \(Float(.seconds(1) / coroutines)) in coroutines, \(Float(.seconds(1) / tasks)) in async code"
    )
}

/// Written off the actor, so that the compiler keeps the hop back.
private let last: Shared<Int> = Shared(0)

private actor Tally {
    private var sum: Int = 0

    func add(_ amount: Int) -> Int {
        sum += amount
        return sum
    }
}
