import CoKitLinux
import Foundation
import TestSupport
import Testing

/// A stream such as a user would write, over another.
final class WrappedStream: CoStream {
    let inner: any CoStream

    init(_ inner: any CoStream) { self.inner = inner }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int { try inner.read(into: buffer) }
    func write(_ bytes: UnsafeRawBufferPointer) throws { try inner.write(bytes) }
    func closeWrite() throws { try inner.closeWrite() }
    func close() { inner.close() }
}

private func connectedPair() throws -> (UnixConnection, UnixConnection) {
    let listener = try UnixListener(path: "@cokit-\(UUID().uuidString)")
    return (try UnixConnection.connect(path: listener.path), try listener.accept())
}

/// Two blocking descriptors, of which the second leads to the first.
private func ends(of kind: String) throws -> (from: Int32, to: Int32) {
    var pair: [Int32] = [-1, -1]
    switch kind {
    case "pipe": try #require(pipe(&pair) == 0)
    case "socket": try #require(socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &pair) == 0)
    case "fifo":
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        try #require(mkfifo(folder.file("f").path, 0o600) == 0)
        pair = [open(folder.file("f").path, O_RDONLY | O_NONBLOCK), open(folder.file("f").path, O_WRONLY)]
    default:
        let (master, slave) = try openTerminal()
        var settings = termios()
        tcgetattr(slave, &settings)
        cfmakeraw(&settings)
        tcsetattr(slave, TCSANOW, &settings)
        pair = [master, slave]
    }
    return (pair[0], pair[1])
}

/// Makes standard output a pipe that is full and that nobody reads, with more in the writer.
private func clogStandardOutput() throws {
    let (_, to) = try ends(of: "pipe")
    let setPipeSize: Int32 = 1031
    try #require(dup2(to, STDOUT_FILENO) == STDOUT_FILENO && fcntl(to, setPipeSize, 65_536) == 65_536)
    try CoWriter.standardOutput.write(Data(count: 65_536))
    try CoWriter.standardOutput.write("more")
}

@Suite struct WriterTests {
    @Test(arguments: ["pipe", "socket", "fifo", "terminal"])
    func stalledReaderHoldsNoThreadAndDeadlinesLoseNothing(kind: String) async throws {
        try await inCoroutine {
            let (from, to) = try ends(of: kind)
            defer { for descriptor in [from, to] { close(descriptor) } }
            let writer = CoWriter(descriptor: to)
            var accepted = Data()
            #expect(throws: CoError.timedOut) {
                for number in 0... {
                    let piece = Data("\(number) \(String(repeating: "x", count: number % 900));".utf8)
                    try co_timeout(.milliseconds(20)) { try writer.write(piece) }
                    accepted += piece
                }
            }
            let expected = accepted
            let reading = co_async { try CoReader(descriptor: from).exactly(expected.count) }
            try writer.flush()
            #expect(try reading.await() == expected && fcntl(to, F_GETFL) & O_NONBLOCK == 0)
        }
    }

    @Test(arguments: ["file", "pipe", "connection", "wrapped"])
    func writesOfManyCoroutinesAndSizesStayWholeAndInOrder(kind: String) async throws {
        try await inCoroutine {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let path = try folder.write("", to: "f").path
            let (from, to) = kind == "file" ? (open(path, O_RDONLY), open(path, O_WRONLY)) : try ends(of: "pipe")
            defer { for descriptor in [from, to] { close(descriptor) } }
            let (near, far) = try connectedPair()
            let isStream = kind == "connection" || kind == "wrapped"
            let writer = isStream ? CoWriter(kind == "wrapped" ? WrappedStream(near) : near) : CoWriter(descriptor: to)
            let reader = isStream ? CoReader(WrappedStream(far)) : CoReader(descriptor: from)
            @Sendable func line(_ who: Int, _ number: Int) -> String {
                "\(who) " + String(repeating: "\(number % 10)", count: number % 50 == 7 ? number * 400 : number)
            }
            let pool = CoPool(threads: 2)
            let writing = co_async {
                let writers = (0..<4).map { who in
                    co_async(on: pool) { for number in 0..<300 { try writer.write(line(who, number) + "\n") } }
                }
                _ = try Promise.all(writers).await()
                try writer.flush()
            }
            if kind == "file" { try writing.await() }
            var next = [0, 0, 0, 0]
            for _ in 0..<1200 {
                let text = try #require(try reader.line())
                let who = Int(text.prefix(1))!
                try #require(text == line(who, next[who]))
                next[who] += 1
            }
            try writing.await()
        }
    }

    @Test func terminalGetsEachLineAtOnceAndMayBeStopped() async throws {
        try await inCoroutine {
            let (master, slave) = try ends(of: "terminal")
            defer { for descriptor in [master, slave] { close(descriptor) } }
            let (writer, screen) = (CoWriter(descriptor: slave), CoReader(descriptor: master))
            try writer.write("one ")
            try writer.write("line\n")
            #expect(try screen.line() == "one line")
            tcflow(slave, TCOOFF)
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(5)) { try writer.write("held\n") } }
            tcflow(slave, TCOON)
            try writer.write("next\n")
            #expect(try screen.line() == "next")
            try CoWriter(descriptor: master).write("typed\n")
            #expect(try CoReader(descriptor: slave).line() == "typed")
        }
    }

    @Test func failuresAreNamedAndRaiseNoSignal() async throws {
        try await inCoroutine {
            let (from, to) = try ends(of: "pipe")
            let full = open("/dev/full", O_WRONLY)
            defer { for descriptor in [to, full] { close(descriptor) } }
            close(from)
            for (descriptor, code) in [(to, EPIPE), (full, ENOSPC), (-1, EBADF)] {
                let writer = CoWriter(descriptor: descriptor)
                // A child that another test is starting may hold the pipe's other end for a moment.
                let error = #expect(throws: SystemCallError.self) { while true { try writer.write(Data(count: 999)) } }
                #expect(error?.code == code && error?.description.contains("descriptor \(descriptor)") == true)
            }
        }
    }

    @Test func cancelledCallerWritesNothing() async throws {
        try await inCoroutine {
            let (near, far) = try connectedPair()
            let writer = CoWriter(WrappedStream(near))
            try writer.write("kept")
            #expect(throws: CoError.timedOut) { try co_timeout(.zero) { try writer.write("not this") } }
            #expect(throws: CoError.timedOut) { try co_timeout(.zero) { try writer.flush() } }
            try writer.flush()
            try near.closeWrite()
            #expect(try far.reader.readToEnd() == Data("kept".utf8))
        }
    }

    @Test func nothingIsSentWhileALoopsErrorIsPending() async throws {
        struct Broken: Error {}
        try await inCoroutine {
            let (near, far) = try connectedPair()
            var writer: CoWriter? = CoWriter(near)
            let sends: [() throws -> Void] = [
                { try writer?.write("partial") }, { try writer?.flush() }, { try near.write("partial") },
                { try near.closeWrite() }, { _ = try CoProcess(["true"]) },
                {
                    writer = nil
                    try co_checkCancellation()
                },
            ]
            try writer?.write("held")
            for send in sends {
                #expect(throws: Broken.self) {
                    for _ in co_sequence(Int.self, { _ in throw Broken() }) {}
                    try send()
                }
                try? co_checkCancellation()
            }
            near.close()
            #expect(try far.read() == nil)
        }
    }

    @Test func streamThatWasCutShortTakesNoMore() async throws {
        try await inCoroutine {
            let (near, far) = try connectedPair()
            let writer = CoWriter(WrappedStream(near))
            #expect(throws: CoError.timedOut) {
                try co_timeout(.milliseconds(100)) { while true { try writer.write(Data(count: 1 << 20)) } }
            }
            #expect(throws: CoError.closed) { try writer.write("more") }
            far.close()
        }
    }

    @Test func releasingFlushes() async throws {
        try await inCoroutine {
            let (near, far) = try connectedPair()
            try { try CoWriter(near).write("one ") }()
            try near.write("two\n")
            #expect(try far.reader.line() == "one two")
        }
    }

    @Test func exitFlushesEveryWriterButNotIntoAReusedNumber() async throws {
        let result = try await #require(
            processExitsWith: .exitCode(1), observing: [\.standardOutputContent, \.standardErrorContent]
        ) {
            let (_, to) = try ends(of: "pipe")
            let (stale, own) = (CoWriter(descriptor: to), CoWriter(descriptor: dup(STDERR_FILENO)))
            try stale.write("astray")
            dup2(STDOUT_FILENO, to)
            try own.write("[own]")
            try CoWriter.standardOutput.write("[output]")
            try CoWriter.standardError.write("[error]")
            withExtendedLifetime((stale, own)) { exit(0) }
        }
        let output = String(decoding: result.standardOutputContent, as: UTF8.self)
        let errors = String(decoding: result.standardErrorContent, as: UTF8.self)
        #expect(output.contains("[output]") && !output.contains("astray"))
        #expect(["[own]", "[error]", "closed before its writer was flushed"].allSatisfy(errors.contains))
    }

    @Test func programThatIsToldToStopExitsDespiteAFullPipe() async throws {
        let result = try await #require(processExitsWith: .exitCode(3), observing: [\.standardErrorContent]) {
            try await inCoroutine {
                let stop = try co_signals(SIGTERM)
                try clogStandardOutput()
                kill(getpid(), SIGTERM)
                _ = try stop.receive()
            }
            alarm(60)
            exit(3)
        }
        #expect(String(decoding: result.standardErrorContent, as: UTF8.self).contains("4 bytes for descriptor 1"))
    }

    @Test func signalEndsAnExitThatWaitsForItsReader() async {
        await #expect(processExitsWith: .signal(SIGALRM)) {
            try await inCoroutine {
                _ = try co_signals(SIGALRM)
                try clogStandardOutput()
            }
            Thread.detachNewThread {
                sleep(60)
                _exit(0)
            }
            alarm(1)
            exit(0)
        }
    }
}
