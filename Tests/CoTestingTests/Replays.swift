import CoTesting
import Foundation
import TestSupport
import Testing

@Suite struct Replays {
    @Test func seedGivesTheSameCounterexampleInOneRun() async throws {
        let found = try await counterexample { try await exploreAsync(loseAnUpdate) }
        let runs = Locked(0)
        let again = try await counterexample {
            try await co_replay(found.seed) {
                runs.add(1)
                try await loseAnUpdate()
            }
        }
        #expect(again.description == found.description)
        #expect(runs.value == 1)
        try await co_replay(found.seed) { await Task.yield() }
    }

    @Test func scheduleTooLongForASeedStillReplays() async throws {
        let body: @Sendable () throws -> Void = {
            let turns = Locked<[Int]>([])
            try co_group { group in
                for index in 0..<2 {
                    try group.launch {
                        for _ in 0..<60 {
                            turns.append(index)
                            try Chan<Int>(capacity: 1).send(0)
                        }
                    }
                }
            }
            if zip(turns.value, turns.value.dropFirst()).count(where: !=) > 30 { throw Boom() }
        }
        let found = try await counterexample { try await explore(body) }
        let again = try await counterexample { try await withWatchdog { try co_replay(found.seed, body) } }
        #expect(found.forcedSwitches > 20)
        #expect(again.description == found.description)
    }

    @Test func storyIsShortAndNamesLines() async throws {
        let found = try await counterexample { try await exploreAsync(loseAnUpdate) }
        #expect(found.forcedSwitches == 1)
        #expect(found.steps.count < 8)
        #expect(found.steps.contains { $0.hasPrefix("task 1 (from Support.swift:17) runs to Support.swift:17") })
        #expect(found.description.contains("co_replay(\(found.seed))"))
    }

    @Test(arguments: [("lease-renewed-too-late", "CoroutineBugs.swift"), ("stale-search-result", "Task ")])
    func replayCanBeWrittenAsATrace(bug: String, slice: String) async throws {
        let gallery = try builtExecutable("race-gallery")
        let seed = try await runProcess(gallery, ["show", bug]).stdout.prefix { $0.isNumber }
        let file = FileManager.default.temporaryDirectory.appending(path: "\(UUID()).json")
        defer { try? FileManager.default.removeItem(at: file) }
        _ = try await runProcess(
            gallery, ["show", bug], environment: ["COKIT_SEED": String(seed), "COKIT_TRACE": file.path])
        let trace = try JSONSerialization.jsonObject(with: Data(contentsOf: file)) as? [String: Any]
        let afterTheSleeps = try #require(trace?["traceEvents"] as? [[String: Any]])
            .filter { (($0["args"] as? [String: Any])?["virtual_us"] as? Double ?? 0) >= 19_000 }
            .compactMap { $0["name"] as? String }
        #expect(afterTheSleeps.contains { $0.contains(slice) }, "\(afterTheSleeps)")
    }

    @Test func runThatCannotBeReplayedSaysSo() async throws {
        let runs = Locked(0)
        let found = try await counterexample { try await explore { if runs.add(1) == 3 { throw Boom() } } }
        #expect(found.description.contains("cannot be replayed"))
    }

    @Test func parallelExplorationsDoNotDisturbEachOther() async throws {
        let expected = try await counterexample { try await exploreAsync(loseAnUpdate) }.description
        try await withThrowingTaskGroup { group in
            for _ in 0..<6 {
                group.addTask { try await counterexample { try await exploreAsync(loseAnUpdate) }.description }
            }
            for try await description in group { #expect(description == expected) }
        }
    }

    @Test func galleryIsFoundReplayedInAFreshProcessAndMended() async throws {
        let gallery = try builtExecutable("race-gallery")
        let names = try await runProcess(gallery, ["list"]).stdout.split(separator: "\n").map(String.init)
        #expect(names.count >= 15)
        for name in names {
            let check = try await runProcess(gallery, ["check", name])
            #expect(check.status == 0, "\(name): \(check.stderr)")
            let found = try await runProcess(gallery, ["show", name]).stdout
            let seed = String(found.prefix { $0.isNumber })
            #expect(found.contains("Replay it with co_replay(\(seed))"), "\(name)")
            #expect(try await runProcess(gallery, ["show", name], environment: ["COKIT_SEED": seed]).stdout == found)
        }
    }

    @Test func seedVariableChoosesTheOneRunAndMustBeANumber() async throws {
        let show = { try await runProcess(builtExecutable("race-gallery"), ["show", "lost-update"], environment: $0) }
        #expect(try await show(["COKIT_SEED": "15"]).stdout == "no schedule fails\n")
        #expect(try await show(["COKIT_SEED": "seven"]).stderr.contains("COKIT_SEED is \"seven\""))
    }
}
