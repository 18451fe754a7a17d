import Foundation
import TestSupport
import Testing

private func stalled(_ variant: String) throws -> ChildProcess {
    try ChildProcess(
        builtExecutable("core-scenarios"), ["stall", variant],
        environment: ["COKIT_WATCH": "50ms", "COKIT_DUMP": "QUIT"])
}

extension ChildProcess {
    fileprivate func says(_ pattern: String) async throws {
        while stderr.range(of: pattern, options: .regularExpression) == nil {
            try await Task.sleep(for: .milliseconds(20))
        }
    }
}

extension Contract {
    @Suite struct Watches {
        @Test(arguments: ["run", "pinned", "balanced", "queue"])
        func watchNamesTheCoroutineThatHoldsItsThreadWhileItStillDoes(place: String) async {
            for (trouble, doing) in [("sleep", "in a system call"), ("loop", "is computing"), ("lock", "on a lock")] {
                await inTask {
                    let child = try stalled("\(trouble) \(place)")
                    try await child.says("\(trouble)ThatStalls.* at Stalls.swift:[0-9]+\n")
                    let heading = "CoKit: coroutine \"culprit\" launched at core_scenarios/Stalls.swift:"
                    checkContains(
                        String(child.stderr.split(separator: "\n").first { $0.hasPrefix(heading) } ?? ""), doing)
                    checkEqual(child.stdout, "")

                    // The dump needs no thread of the program's, and shows who has the lock.
                    child.send(SIGQUIT)
                    try await child.says("\"culprit\" launched at .*: running\n")
                    try await child.says("\"holder\" launched at .*: parked, waiting on a delay")
                    checkContains(child.stderr, "holdLockAndLaunch")
                }
            }
        }

        @Test func watchNamesEachLikelyDeadlockOnce() async {
            await inTask {
                let child = try stalled("cycles")
                try await child.says("likely deadlock, for [0-9]+ m?s: .*\"later\".* joins .*, which joins the first\n")
                checkEqual(child.stderr.split(separator: "\n").count { $0.contains("\"earlier\"") }, 1)
            }
        }

        @Test func watchNamesATaskOnAPool() async {
            await inTask {
                let child = try stalled("sleep task")
                try await child.says("sleepThatStalls")
                try await child.says("CoKit: Task [0-9]+ has held thread")
                child.send(SIGQUIT)
                try await child.says("no coroutine is live")
            }
        }
    }
}
