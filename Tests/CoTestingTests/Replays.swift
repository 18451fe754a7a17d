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
        let site = "Support.swift:\(lineOfTheLostUpdate)"
        let expected = "task 1 (from \(site)) runs to \(site)"
        #expect(found.steps.contains { $0.hasPrefix(expected) }, "\(found)")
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

    private func gallery(_ arguments: String..., seed: String = "") async throws -> ChildProcess.Outcome {
        try await runProcess(
            builtExecutable("race-gallery"), arguments,
            environment: ["COKIT_SEED": seed, "SWIFT_BACKTRACE": "enable=no"])
    }

    @Test func galleryIsFoundReplayedInAFreshProcessAndMended() async throws {
        let names = try await gallery("list", "fails").stdout.split(separator: "\n").map(String.init)
        #expect(names.count >= 35)
        for name in names {
            let check = try await gallery("check", name)
            #expect(check.status == 0, "\(name): \(check.stderr)")
            let found = try await gallery("show", name).stdout
            let seed = String(found.prefix { $0.isNumber })
            #expect(found.contains("Replay it with co_replay(\(seed))"), "\(name)")
            #expect(try await gallery("show", name, seed: seed).stdout == found)
        }
    }

    @Test func correctProgramsOfTheGalleryPass() async throws {
        let names = try await gallery("list", "correct").stdout.split(separator: "\n").map(String.init)
        #expect(names.count >= 15)
        for name in names {
            let check = try await gallery("check", name)
            #expect(check.status == 0, "\(name): \(check.stderr)")
        }
    }

    @Test func trapTellsItsSeedAndItsStory() async throws {
        #expect(try await gallery("check", "resumed-twice").status == 0)
        for first in 0..<20 {
            let trap = try await gallery("show", "resumed-twice", "\(first)")
            let seed = try #require(trap.stderr.firstMatch(of: /it trapped. Replay it with co_replay\((\d+)\)/)?.1)
            #expect(trap.status != 0 && trap.stderr.contains(/resumes .* at ResumedTwice.swift:\d+/), "\(trap.stderr)")
            guard first == 0 else { continue }
            let again = try await gallery("show", "resumed-twice", seed: String(seed))
            #expect(again.stderr.split(separator: "CoKit: ").last == trap.stderr.split(separator: "CoKit: ").last)
        }
    }

    @Test func seedVariableChoosesTheOneRunAndMustBeANumber() async throws {
        let show = { try await runProcess(builtExecutable("race-gallery"), ["show", "lost-update"], environment: $0) }
        #expect(try await show(["COKIT_SEED": "15"]).stdout == "no schedule fails\n")
        #expect(try await show(["COKIT_SEED": "seven"]).stderr.contains("COKIT_SEED is \"seven\""))
    }
}
