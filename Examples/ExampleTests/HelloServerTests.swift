import CoKitLinux
import Foundation
import Testing

@Suite struct HelloServerTests {
    /// `env` starts it with the signal blocked and ignored in every thread, as some parents do.
    @Test(arguments: [SIGINT, SIGTERM]) func answersAndStopsCleanly(signal: Int32) async throws {
        let server = try ChildProcess(
            installedExecutable("env"),
            ["--block-signal=\(signal)", "--ignore-signal=\(signal)", builtExecutable("hello-server").path, "2", "0"])
        let talk: @Sendable () throws -> Void = {
            while !server.stderr.hasSuffix("\n") { try co_delay(.milliseconds(5)) }
            let port = try #require(UInt16(server.stderr.split(separator: ":")[1].dropLast()))
            let response = try HTTPClient().co_get(URL(string: "http://127.0.0.1:\(port)/")!).await()
            #expect(response.body == Data("Hello, World!".utf8))

            // Three requests: two in one write, and one whose blank line is split across writes.
            let connection = try TCPConnection.connect(host: "127.0.0.1", port: port)
            let reply = "HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!"
            for (bytes, count) in [("GET /\r\n\r\nGET /\r\n\r\nGET /\r\n\r", 2), ("\n", 1)] {
                try connection.write(bytes)
                var received = Data()
                while received.count < reply.utf8.count * count { received += try #require(try connection.read()) }
                #expect(received == Data(String(repeating: reply, count: count).utf8))
            }
            server.send(signal)
            #expect(try connection.read() == nil)
        }
        try await withWatchdog { try co_run(talk) }
        let outcome = try await server.wait()
        #expect(outcome.status == 0 && outcome.stdout == "http 2 4 requests\n")
        #expect(outcome.stderr.split(separator: "\n").count == 1)
    }

    @Test func explainsBadArgumentsAndABusyPort() async throws {
        let usage = try await runProcess(builtExecutable("hello-server"), ["0", "80000"])
        #expect(usage.status == 2 && usage.stderr.hasPrefix("usage:"))
        let listener = try TCPListener(host: "127.0.0.1", port: 0)
        defer { listener.close() }
        let busy = try await runProcess(builtExecutable("hello-server"), ["1", "\(listener.address.port)"])
        #expect(busy.status == 1 && busy.stderr.contains("\(listener.address): Address already in use"))
    }
}
