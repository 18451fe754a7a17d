import CoKitLinux
import Foundation
import TestSupport
import Testing

/// A zombie has ended: an orphan's status is for init to collect, in its own time.
private func isAlive(_ identifier: some StringProtocol) -> Bool {
    guard let file = FileHandle(forReadingAtPath: "/proc/\(identifier)/stat"), let status = try? file.readToEnd()
    else { return false }
    return !String(decoding: status, as: UTF8.self).contains(") Z ")
}

/// Each script prints the numbers of three processes, which then wait.
private let families = [
    "sh -c 'echo $$; exec sleep 100' | (sh -c 'echo $$; exec sleep 100' & cat) & echo $$; wait",
    #"sh -c 'trap "" TERM; sleep 100 & echo $!; echo $$; wait' & echo $$; wait"#,
    "setsid sh -c 'echo $$; exec sleep 100' & sleep 100 & echo $!; kill -STOP $!; echo $$; wait",
]

/// Both ends of a new pseudo-terminal.
func openTerminal() throws -> (master: Int32, slave: Int32) {
    var (master, slave): (Int32, Int32) = (-1, -1)
    try #require(openpty(&master, &slave, nil, nil, nil) == 0)
    return (master, slave)
}

@Suite struct ProcessLifetimeTests {
    @Test func eitherReaderKeepsTheChildAlive() async throws {
        try await inCoroutine {
            #expect(try CoProcess(["seq", "100000"]).output.readToEnd().count { $0 == 10 } == 100_000)
            #expect(try CoProcess(["sh", "-c", "seq 100000 && echo done >&2"]).errors.allLines() == ["done"])
            #expect(try CoProcess(["sh", "-c", "seq 100000 >&2 && echo done"]).output.allLines() == ["done"])
            // Nobody can write to it any more, so its input ends.
            let orphaned = try { try CoProcess(["cat"]).output }()
            #expect(try orphaned.read() == nil)

            var last: CoReader? = try { try CoProcess(["sh", "-c", "echo $$; exec sleep 100"]).output }()
            let identifier = try #require(try last?.line())
            try co_delay(.milliseconds(20))
            #expect(isAlive(identifier))
            last = nil
            try poll { !isAlive(identifier) }
        }
    }

    @Test(arguments: families) func releasingEndsAllDescendants(script: String) async throws {
        try await inCoroutine {
            var process: CoProcess? = try CoProcess(["sh", "-c", script])
            let family = try (0..<3).map { _ in try #require(try process?.output.line()) }
            #expect(family.allSatisfy(isAlive))
            process = nil
            try poll { !family.contains(where: isAlive) }
        }
    }

    @Test(arguments: families) func cancelledRunThrowsOnceAllDescendantsHaveEnded(script: String) async throws {
        try await inCoroutine {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let list = try folder.write("", to: "family")
            let runner = co_launch { _ = try CoProcess.run(["sh", "-c", "exec >>\"$0\"; " + script, list.path]) }
            try poll { try String.co_contents(of: list).await().split(separator: "\n").count == 3 }
            try runner.cancelAndJoin()
            #expect(try !String.co_contents(of: list).await().split(separator: "\n").contains(where: isAlive))
        }
    }

    @Test func familyThatIsStillForkingLeavesNobodyBehind() async throws {
        try await inCoroutine {
            let mark = "100.\(UInt32.random(in: 0 ... .max))"
            let script = "f() { for i in $(seq 100); do sleep $0 & done; wait; }; f & f & wait"
            for delay in [2, 5, 11, 23] {
                #expect(throws: CoError.timedOut) {
                    try co_timeout(.milliseconds(delay)) { try CoProcess.run(["sh", "-c", script, mark]) }
                }
            }
            let search = try CoProcess.run(["sh", "-c", "cat /proc/[0-9]*/cmdline"])
            #expect(search.output.count > 0 && search.output.range(of: Data(mark.utf8)) == nil)
        }
    }

    @Test func exitFinishesWhatAReleaseBegan() async throws {
        let result = try await #require(processExitsWith: .success, observing: [\.standardOutputContent]) {
            try await inCoroutine {
                let stubborn = try CoProcess(["sh", "-c", families[1]])
                let tidy = try CoProcess(
                    ["sh", "-c", "trap 'echo bye >&2; sleep 0.1; echo tidied; exit' TERM; echo >&2; sleep 100 & wait"],
                    inheriting: .output)
                _ = try tidy.errors.line()
                for _ in 0..<3 { try CoWriter.standardOutput.write("member \(stubborn.output.line()!)\n") }
            }
            exit(0)
        }
        let lines = String(decoding: result.standardOutputContent, as: UTF8.self).split(separator: "\n")
        let family = lines.filter { $0.hasPrefix("member ") }.map { $0.dropFirst(7) }
        #expect(family.count == 3 && !family.contains(where: isAlive) && lines.contains("tidied"))
    }

    @Test func descendantsCanPromptAtTheTerminalAndGetItsInterrupt() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine {
                let (master, slave) = try openTerminal()
                try #require(setsid() > 0 && ioctl(slave, UInt(TIOCSCTTY), 0) == 0)
                let interrupts = try co_signals(SIGINT)
                let prompt = "read answer </dev/tty; echo $answer; exec sleep 100"
                let process = try CoProcess(["sh", "-c", "sh -c '\(prompt)' | cat"])
                try #require(write(master, "secret\n", 7) == 7)
                try #require(process.output.line() == "secret")
                try #require(write(master, "\u{3}", 1) == 1)
                try #require(interrupts.receive() == SIGINT)
                try #require(process.output.line() == nil)
                try #require(process.wait() == 128 + SIGINT)
            }
        }
    }

    @Test func unreadErrorsHangNothingAndAreKept() async throws {
        try await inCoroutine {
            let build = try CoProcess(["sh", "-c", "echo first >&2; read go; seq 50000 >&2; echo built"])
            #expect(try build.errors.line() == "first")
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(2)) { try build.errors.line() } }
            build.closeInput()
            #expect(try build.output.allLines() == ["built"] && build.wait() == 0)
            #expect(try build.errors.allLines() == (1...50_000).map(String.init) && build.droppedErrorBytes == 0)
        }
    }

    @Test(arguments: [false, true]) func pastTheLimitTheNewestErrorsAreKept(afterOneRead: Bool) async throws {
        try await inCoroutine {
            let script = "echo first >&2; read go; yes ééé | head -n 3000000 >&2; echo last >&2"
            let flood = try CoProcess(["sh", "-c", script])
            if afterOneRead { #expect(try flood.errors.line() == "first") }
            flood.closeInput()
            #expect(try flood.wait() == 0)
            let kept = try flood.errors.readToEnd()
            #expect(kept.starts(with: "ééé\n".utf8) && kept.suffix(5) == Data("last\n".utf8))
            #expect(abs(kept.count - 16 << 20) < 128 << 10)
            #expect(kept.count + flood.droppedErrorBytes == 21_000_005 + (afterOneRead ? 0 : 6))
        }
    }

    @Test func errorsThatAreBeingReadAreNeverDropped() async throws {
        try await inCoroutine {
            let flood = try CoProcess(["sh", "-c", "echo >&2; read go; head -c 40000000 /dev/zero >&2"])
            _ = try flood.errors.line()
            flood.closeInput()
            var count = 0
            while let piece = try flood.errors.read() { count += piece.count }
            #expect(count == 40_000_000)
        }
    }

    @Test func runTakesAnEnvironmentAndADirectory() async throws {
        try await inCoroutine {
            let result = try CoProcess.run(
                ["sh", "-c", "echo $A; pwd -P"], environment: ["A": "b"], directory: URL(fileURLWithPath: "/proc"))
            #expect(result.output == Data("b\n/proc\n".utf8))
            #expect(throws: CoError.misuse) { try CoProcess.run(["cat"], input: Data([1]), inheriting: .input) }
        }
    }

    @Test func childInheritsWhatItIsAskedToInOrderWithOurOwnOutput() async throws {
        let result = try await #require(
            processExitsWith: .success, observing: [\.standardOutputContent, \.standardErrorContent]
        ) {
            try await inCoroutine {
                var ends: [Int32] = [0, 0]
                try #require(pipe(&ends) == 0 && write(ends[1], "three\n", 6) == 6 && dup2(ends[0], 0) == 0)
                print("one")
                try CoWriter.standardOutput.write("two\n")
                let all = try CoProcess(["sh", "-c", "head -n 1; echo four >&2"], inheriting: .all)
                try #require(all.wait() == 0)
                try #require([all.output.read(), all.errors.read()] == [nil, nil])
                try #require(throws: CoError.closed) { try all.write(Data([1])) }
                let some = try CoProcess.run(["sh", "-c", "echo ours; echo five >&2"], inheriting: .errors)
                try #require(some == (0, Data("ours\n".utf8), Data()))
            }
        }
        #expect(String(decoding: result.standardOutputContent, as: UTF8.self).hasSuffix("one\ntwo\nthree\n"))
        #expect(String(decoding: result.standardErrorContent, as: UTF8.self).hasSuffix("four\nfive\n"))
    }
}
