import CoKitLinux
import Foundation
import TestSupport
import Testing

@Suite struct UnixSocketTests {
    @Test(arguments: [false, true]) func carriesBytesAndHTTP(isAbstract: Bool) async throws {
        try await inCoroutine {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let listener = try UnixListener(path: (isAbstract ? "@" : "") + folder.file("s").path)
            #expect(FileManager.default.fileExists(atPath: folder.file("s").path) == !isAbstract)
            let (client, server) = (try UnixConnection.connect(path: listener.path), try listener.accept())
            let bytes = patternedData(count: 2_000_000)
            co_launch {
                try client.write(bytes)
                try client.closeWrite()
            }
            #expect(try server.reader.exactly(bytes.count) == bytes && server.read() == nil)

            let response = HTTPClient(unixSocket: listener.path).co_get(URL(string: "http://localhost/ping")!)
            let visitor = try listener.accept()
            #expect(try visitor.reader.line() == "GET /ping HTTP/1.1")
            try visitor.write("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npong")
            #expect(try response.await().text == "pong")

            listener.close()
            #expect(throws: CoError.closed) { try listener.accept() }
            #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path).isEmpty)
        }
    }

    /// The kernel ends a read at bytes that came with a descriptor, though more are waiting.
    @Test func bytesAfterAPassedDescriptorAreRead() async throws {
        try await inCoroutine {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            let listener = try UnixListener(path: folder.file("s").path)
            let script = """
                import socket, sys
                peer = socket.socket(socket.AF_UNIX)
                peer.connect(sys.argv[1])
                input()
                socket.send_fds(peer, [b"a"], [0])
                peer.send(b"b\\n")
                print("sent", flush=True)
                input()
                """
            let sender = try CoProcess(["python3", "-c", script, listener.path])
            let reader = try listener.accept().reader
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(2)) { try reader.line() } }
            try sender.write(Data("\n".utf8))
            #expect(try sender.output.line() == "sent")
            #expect(try reader.line() == "ab")
            withExtendedLifetime(sender) {}
        }
    }

    @Test func replacesOnlyASocketThatNothingListensOn() async throws {
        try await inCoroutine {
            let folder = try TemporaryFolder()
            defer { folder.remove() }
            func code(_ path: String) -> Int32? {
                #expect(throws: SystemCallError.self) { try UnixListener(path: path) }?.code
            }
            let first = try UnixListener(path: folder.file("live").path)
            #expect(code(first.path) == EADDRINUSE)
            #expect(try code(folder.write("mine", to: "file").path) == EADDRINUSE)
            #expect(try Data(contentsOf: folder.file("file")) == Data("mine".utf8))
            #expect(code(folder.file(String(repeating: "x", count: 108)).path) == ENAMETOOLONG && code("") == EINVAL)

            let stale = folder.file("stale").path
            try #require(mknod(stale, S_IFSOCK | 0o600, 0) == 0)
            let refused = #expect(throws: SystemCallError.self) { try UnixConnection.connect(path: stale) }
            #expect(refused?.description == "cannot connect to \(stale): Connection refused")
            let second = try UnixListener(path: stale)
            try #require(rename(stale, first.path) == 0)
            first.close()
            try UnixConnection.connect(path: first.path).write("still here\n")
            #expect(try second.accept().reader.line() == "still here")
        }
    }
}
