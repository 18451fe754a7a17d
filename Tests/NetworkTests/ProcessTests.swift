import CoKitLinux
import Foundation
import TestSupport
import Testing

/// True for a zombie too.
private func exists(_ identifier: Int32) -> Bool { FileManager.default.fileExists(atPath: "/proc/\(identifier)") }

private func threadCount() throws -> Int {
    try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count
}

/// Not all descriptors, since each event loop opens its own whenever it first has to wait.
private func pipesAndChildHandles() throws -> Int {
    try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count {
        let target = (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\($0)")) ?? ""
        return target.hasPrefix("pipe:") || target.contains("pidfd")
    }
}

@Suite struct ProcessTests {
    @Test func wordsReachTheProgramAsTheyAre() async throws {
        try await inCoroutine {
            let result = try CoProcess.run([
                "sh", "-c", #"printf '%s|' "$@"; echo oh >&2; exit 3"#, "-", "a b", "$HOME;*", "",
            ])
            #expect(result == (3, Data("a b|$HOME;*||".utf8), Data("oh\n".utf8)))
            #expect(try CoProcess.run(["sh", "-c", "kill -USR1 $$"]).status == 128 + SIGUSR1)
        }
    }

    @Test func filterLargerThanThePipesDoesNotDeadlock() async throws {
        try await inCoroutine {
            let input = patternedData(count: 3_000_000)
            let result = try CoProcess.run(["tee", "/dev/stderr"], input: input)
            #expect(result.status == 0 && result.output == input && result.errors == input)
            #expect(try CoProcess.run(["head", "-c", "5"], input: input).output == input.prefix(5))
        }
    }

    @Test func talksBackAndForth() async throws {
        try await inCoroutine {
            let process = try CoProcess(["cat"])
            try process.write("one\n")
            #expect(try process.output.line() == "one")
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(5)) { try process.wait() } }
            try process.write(Data("two".utf8))
            process.closeInput()
            #expect(throws: CoError.closed) { try process.write(Data([1])) }
            #expect(try [process.wait(), process.wait()] == [0, 0])
            #expect(try process.output.allLines() == ["two"] && process.errors.read() == nil)
            try process.send(signal: SIGTERM)
        }
    }

    /// In a process of its own, where no other test's child can hold the pipe's other end as it starts.
    @Test func firstWriteToAChildThatASignalEndedFails() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine {
                let deaf = try CoProcess(["sleep", "100"])
                try deaf.send(signal: SIGINT)
                try #require(deaf.wait() == 128 + SIGINT)
                let refusal = try #require(throws: SystemCallError.self) { try deaf.write(Data([1])) }
                try #require(refusal.code == EPIPE)
            }
        }
    }

    @Test func takesAnEnvironmentAndADirectory() async throws {
        try await inCoroutine {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            try FileManager.default.createSymbolicLink(
                at: folder.file("where"), withDestinationURL: installedExecutable("sh"))
            let bare = try CoProcess(["env"], environment: ["A": "b=c"])
            #expect(try bare.output.allLines() == ["A=b=c"])
            let moved = try CoProcess(
                ["where", "-c", "pwd -P"], environment: ["PATH": folder.path], directory: folder.url)
            #expect(try moved.output.line() == folder.url.resolvingSymlinksInPath().path)
        }
    }

    @Test func whatCannotStartIsNamed() throws {
        func refusal(_ words: [String], _ environment: [String: String]? = nil, in path: String? = nil) -> String? {
            #expect(throws: SystemCallError.self) {
                try CoProcess(words, environment: environment, directory: path.map { URL(fileURLWithPath: $0) })
            }?.description
        }
        #expect(refusal(["no-such-program"]) == "cannot run no-such-program: No such file or directory")
        #expect(refusal([#filePath]) == "cannot run \(#filePath): Permission denied")
        #expect(refusal(["true"], in: "/no/where") == "cannot run true in /no/where: No such file or directory")
        #expect(refusal([]) == "cannot run a command: it has no words")
        #expect(refusal(["echo", "a\0b"]) == #"cannot run echo: "a\0b" contains a NUL"#)
        #expect(refusal(["env"], ["A=B": ""]) == #"cannot run env: "A=B" is not the name of a variable"#)
    }

    @Test(arguments: [false, true]) func releasedProcessIsEndedAndCollected(ignoresTerm: Bool) async throws {
        try await inCoroutine {
            let script = ignoresTerm ? "trap '' TERM; echo ready; exec sleep 100" : "echo ready; exec sleep 100"
            var process: CoProcess? = try CoProcess(["sh", "-c", script])
            let identifier = process!.identifier
            #expect(try process!.output.line() == "ready" && exists(identifier))
            process = nil
            try poll { !exists(identifier) }
        }
    }

    @Test(arguments: ["echo bye >\"$1\"; exit", ""]) func cancelledRunEndsItsChildFirst(onTerm: String) async throws {
        try await inCoroutine {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let script = "trap '\(onTerm)' TERM; printf $$ >\"$0\"; while :; do sleep 0.01; done"
            let (pid, farewell) = (try folder.write("", to: "pid"), try folder.write("", to: "farewell"))
            let runner = co_launch { _ = try CoProcess.run(["sh", "-c", script, pid.path, farewell.path]) }
            try poll { try !Data.co_contents(of: pid).await().isEmpty }
            try runner.cancelAndJoin()
            #expect(try !exists(Int32(String(contentsOf: pid, encoding: .utf8))!))
            #expect(try Data.co_contents(of: farewell).await().isEmpty == onTerm.isEmpty)
        }
    }

    @Test func childInheritsNoDescriptorAndNoSignalSetting() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine {
                var all = sigset_t()
                sigfillset(&all)
                pthread_sigmask(SIG_BLOCK, &all, nil)
                signal(SIGPIPE, SIG_IGN)
                try #require(dup2(STDERR_FILENO, 77) == 77)
                // So that a pipe is given this number.
                close(STDIN_FILENO)
                let listing = try CoProcess.run(["sh", "-c", "cat; ls /proc/$$/fd; :"], input: Data("in\n".utf8))
                try #require(String(decoding: listing.output, as: UTF8.self) == "in\n0\n1\n2\n")
                let masks = try CoProcess.run(["grep", "-cE", "^Sig(Blk|Ign):\\s0+$", "/proc/self/status"])
                try #require(masks.output == Data("2\n".utf8))
            }
        }
    }

    @Test func twoHundredChildrenHoldNoThreadAndLeaveNothing() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine {
                _ = try CoProcess.run(["true"])
                let (threads, descriptors) = (try threadCount(), try pipesAndChildHandles())
                do {
                    let children = try (0..<200).map { _ in try CoProcess(["cat"]) }
                    let waits = children.map { child in co_async { (try child.output.line(), try child.wait()) } }
                    try co_pause()
                    try #require(threadCount() <= threads + 4)
                    for child in children {
                        try child.write(Data("hi".utf8))
                        child.closeInput()
                    }
                    try #require(Promise.all(waits).await().allSatisfy { $0 == ("hi", 0) })
                }
                try poll { try pipesAndChildHandles() <= descriptors }
                try #require(waitpid(-1, nil, WNOHANG) == -1)
            }
        }
    }

    @Test func simulationWaitsForARealChild() async throws {
        let output = try await withWatchdog {
            try co_simulate { try co_timeout(.seconds(1)) { try CoProcess.run(["cat"], input: Data([1])).output } }
        }
        #expect(output == Data([1]))
    }
}
