import CoTesting
import Foundation

private let mostStressRuns: Int = 10_000
private let longestStress: Duration = .seconds(10)
/// A run that takes this long is counted as stuck.
private let stuckSeconds: UInt32 = 2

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

    /// Runs it again and again on real threads, and prints the number of each run before it. It exits with 0 if none fails.
    func stress() async -> Never {
        let start: ContinuousClock.Instant = .now
        for count: Int in 1...mostStressRuns where start.duration(to: .now) < longestStress {
            FileHandle.standardOutput.write(Data("\(count)\n".utf8))
            alarm(stuckSeconds)
            let run: Promise<Void> =
                switch program {
                case .coroutines(let body): co_async(on: CoPool.shared) { try body(false) }
                case .tasks(let body): co_task { try await body(false) }
                }
            if (try? await run.value) == nil { exit(1) }
        }
        exit(0)
    }
}

func printTable(of habit: Bug.Habit) async throws {
    print("| Bug | Runs, median | Runs, worst | Forced switches |\n|---|---|---|---|")
    for bug: Bug in Bug.all where bug.habit == habit {
        let found: [CoCounterexample] = try await bug.counterexamples()
        let runs: [Int] = found.map(\.run).sorted()
        print("| \(bug.name) | \(runs[10]) | \(runs[19]) | \(found.map(\.forcedSwitches).sorted()[10]) |")
    }
}
