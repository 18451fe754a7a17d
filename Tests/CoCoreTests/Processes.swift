import Foundation
import TestSupport
import Testing

private func scenario(_ arguments: String..., fallbacks: String? = nil) async throws -> ChildProcess.Outcome {
    // Swift's crash backtrace takes seconds.
    var environment = ["SWIFT_BACKTRACE": "enable=no"]
    if let fallbacks { environment["COKIT_FALLBACKS"] = fallbacks }
    return try await runProcess(builtExecutable("core-scenarios"), arguments, environment: environment)
}

extension ChildProcess.Outcome {
    fileprivate var lines: [String] { stdout.split(separator: "\n").map(String.init) }

    fileprivate func checkSuccess(printing expected: [String], file: String = #filePath, line: Int = #line) {
        checkEqual(status, 0, stderr, file: file, line: line)
        checkEqual(lines, expected, file: file, line: line)
    }
}

extension Contract {
    /// Runs the programs in Tests/core-scenarios.
    @Suite struct Processes {
        @Test func runFromTopLevelCodeServesTheMainQueue() async {
            await inTask {
                try await scenario("run-from-top-level")
                    .checkSuccess(printing: ["top level", "block", "launched", "visit 1", "visit 2", "task"])
            }
        }

        @Test func topLevelCodeCountsAsTheMainQueue() async {
            await inTask {
                try await scenario("dispatch-main").checkSuccess(
                    printing: ["top level", "block", "launched", "launched from a block", "visit 1", "visit 2"])
            }
        }

        @Test func runInsideAMainQueueBlockHoldsTheQueue() async {
            await inTask {
                try await scenario("run-inside-main-block").checkSuccess(printing: ["co_run ok", "next block"])
            }
        }

        @Test func stackOverflowOnAnyThreadNamesTheCoroutineAndTheRemedy() async {
            await inTask {
                for place in ["run", "main-queue", "queue", "pool", "thread", "generator"] {
                    for fallbacks in [nil, "mprotect"] {
                        let outcome = try await scenario("overflow", place, fallbacks: fallbacks)
                        checkEqual(outcome.status, 128 + SIGABRT, place)
                        let name = place == "generator" ? "generator" : "bottomless"
                        checkContains(outcome.stderr, "overflow", name, outcome.lines.first ?? "?", "128", "stackSize")
                    }
                }
            }
        }

        @Test func otherFaultsAreNotTakenForAnOverflow() async {
            await inTask {
                let outcome = try await scenario("wild-pointer")
                check(isSanitized ? outcome.stderr.contains("SEGV") : outcome.status == 128 + SIGSEGV, "\(outcome)")
                check(!outcome.stderr.contains("stackSize"), outcome.stderr)
            }
        }

        @Test func impossibleArgumentStopsTheProgramAndIsNamed() async {
            await inTask {
                for argument in ["channel-capacity", "actor-capacity", "pool-threads", "permits"] {
                    let outcome = try await scenario("refuse", argument)
                    check(outcome.status > 128, "\(argument): \(outcome)")
                    checkContains(outcome.stderr, String(argument.split(separator: "-").last ?? "?"))
                }
            }
        }

        @Test func unhandledErrorIsOneLineWithTheNameAndLaunchSite() async {
            await inTask {
                let outcome = try await scenario("unhandled-error")
                checkEqual(outcome.status, 0)
                let reports = outcome.stderr.split(separator: "\n").filter { !$0.hasPrefix("==") }
                checkEqual(reports.count, 1)
                checkContains(reports.joined(), "saver", outcome.lines.first ?? "?", "the disk is full")
            }
        }

        @Test func idlePoolUsesNoCPU() async {
            await inTask {
                let outcome = try await scenario("idle-pool")
                let figures = outcome.stdout.split(whereSeparator: \.isWhitespace).compactMap { Int($0) }
                // One spinning worker would use 500,000 µs; polling every 10 ms would wake 50 times for each.
                check(figures.count == 2 && figures[0] < 50_000 && figures[1] < 30, "\(outcome)")
            }
        }

        @Test func poolThreadsExitAfterTheLastCoroutine() async {
            await inTask {
                try await scenario("pool-exit").checkSuccess(printing: ["worker alive: true", "worker alive: false"])
            }
        }

        @Test(.enabled(if: isOptimized && !isSanitized, "counts the allocations of optimised code"))
        func warmSendReceiveYieldAskAndDeadlineAllocateNothing() async {
            await inTask {
                let counts = [
                    "control 1000", "rendezvous 0", "buffered 0", "deadline 0", "select 0", "launch 0",
                    "yield 0", "free-yield 0", "ask 0",
                    "mutex 0", "broadcast 0",
                ]
                try await scenario("allocations").checkSuccess(printing: counts + counts)
            }
        }

        @Test(.enabled(if: !isSanitized, "a sanitizer cannot run under a limit on address space"))
        func withNoStackToBeHadTheBodyNeverRuns() async {
            await inTask {
                let outcome = try await scenario("no-stack")
                outcome.checkSuccess(printing: ["async true", "generator true", "afterwards ok"])
                checkContains(outcome.stderr, "stackless")
            }
        }

        @Test func withNoDescriptorsLeftAWaitFailsAndTheRuntimeGoesOn() async {
            await inTask {
                try await scenario("no-descriptors").checkSuccess(printing: ["refused true", "afterwards ok"])
            }
        }

        @Test func blockingATaskIsReportedOnceWithTheRemedy() async {
            await inTask {
                for form in ["run", "run-on", "simulate", "none"] {
                    let outcome = try await scenario("block-task", form)
                    outcome.checkSuccess(printing: ["went on"])
                    let warnings = outcome.stderr.split(separator: "\n").filter { $0.contains("co_enter") }
                    checkEqual(warnings.count, form == "none" ? 0 : 1, form)
                }
            }
        }

        @Test func defaultExecutorRunsEveryTaskThatPrefersNoOther() async {
            await inTask {
                try await scenario("default-executor", "places").checkSuccess(printing: [
                    "Task: pool", "child: pool", "actor: pool", "after a sleep: pool", "after a yield: pool",
                    "MainActor: main", "after MainActor: pool", "preferring another: other", "co_task: pool",
                    "co_await: other", "co_enter: pool", "keeps its priority: true",
                ])
                try await scenario("default-executor", "late").checkSuccess(printing: ["moved"])
                let blocked = try await scenario("default-executor", "blocked")
                blocked.checkSuccess(printing: ["went on"])
                checkContains(blocked.stderr, "co_run", "co_enter")
            }
        }

        @Test func defaultExecutorEndsSleepsBesideATaskThatComputes() async {
            await inTask {
                for pool in ["sleeps", "balanced"] {
                    try await scenario("default-executor", pool).checkSuccess(printing: ["long enough: true", "past"])
                }
                #if compiler(>=6.3) && !compiler(>=6.4)
                    let threads = try await scenario("default-executor", "threads")
                    threads.checkSuccess(printing: ["others: []"])
                #endif
            }
        }

        @Test func defaultExecutorIsRefusedWhereItsPlaceIsTakenOrMissing() async {
            await inTask {
                try await scenario("default-executor", "twice").checkSuccess(printing: [
                    "ok", "ok", "misuse: another CoPool is the default executor already", "on the pool: true",
                ])
                let refusals = [
                    ("taken", nil, "another library has replaced Swift's default executor"),
                    ("twice", "no-enqueue-hook", "this Swift runtime does not let its default executor be replaced"),
                ]
                for (variant, fallbacks, reason) in refusals {
                    try await scenario("default-executor", variant, fallbacks: fallbacks).checkSuccess(
                        printing: Array(repeating: "misuse: \(reason)", count: 3) + ["on the pool: false"])
                }
            }
        }

        @Test func loopThatCannotWaitStopsTheProgramInsteadOfEnding() async {
            await inTask {
                for source in ["channel", "generator"] {
                    let outcome = try await scenario("loop-in-task", source)
                    check(outcome.status > 128 && outcome.stdout.isEmpty, "\(source): \(outcome)")
                    checkContains(outcome.stderr, "values", "co_enter")
                }
                try await scenario("loop-in-task", "ready").checkSuccess(printing: ["[1] [2]"])
            }
        }

        @Test(.enabled(if: !isSanitized, "a sanitizer's allocator makes system calls"))
        func taskAndCoroutineOnOneWorkerTalkWithoutSystemCalls() async {
            await inTask {
                try await scenario("talk-without-system-calls", "same-worker").checkSuccess(printing: ["20000"])
                checkEqual(try await scenario("talk-without-system-calls", "other-worker").status, 128 + SIGSYS)
            }
        }

        @Test func simulationSaysWhatItWaitsFor() async {
            await inTask {
                checkContains(try await scenario("simulation-waits").stdout, "co_simulate is waiting", "a descriptor")
            }
        }

        @Test func signalDoesNotCutADelayShort() async {
            await inTask {
                try await scenario("signals").checkSuccess(printing: ["whole delay true", "whole delay true"])
            }
        }

        @Test func failedLoopOutsideACoroutineStopsTheProgram() async {
            await inTask {
                let outcome = try await scenario("loop-that-fails")
                check(outcome.status > 128 && outcome.stdout.isEmpty, "\(outcome)")
                checkContains(outcome.stderr, "cut short", "BadLine")
            }
        }

        @Test func firstCoroutineOnAThreadHasItsTaskLocals() async {
            await inTask { try await scenario("first-task-local").checkSuccess(printing: ["7 7 7 7"]) }
        }
    }
}
