import COpenSSL
import CoTLS
import CoTesting
import Foundation
import TestSupport
import Testing

@Suite struct TLSConnectionTests {
    @Test func bothEndsReadAndWriteAtOnceOnAPoolThatMovesThem() async throws {
        try await withCertificates { () throws in
            let (client, server) = try tlsPair()
            let data = patternedData(count: 12_000_000)
            let jobs = [client, server].flatMap { end in
                [
                    co_async(on: CoPool.balanced) {
                        try end.write(data)
                        try end.closeWrite()
                        return true
                    },
                    co_async(on: CoPool.balanced) { try end.reader.readToEnd() == data },
                ]
            }
            #expect(try Promise.all(jobs).await() == [true, true, true, true])
            #expect(throws: CoError.closed) { try client.write("after the goodbye") }
            #expect(try client.read() == nil)
        }
    }

    @Test func worksOverAUnixSocketAndOverItself() async throws {
        try await withCertificates { () throws in
            let listener = try UnixListener(path: "@cokit-\(UUID().uuidString)")
            let outer = try tlsPair(over: (UnixConnection.connect(path: listener.path), listener.accept()))
            let (client, server) = try tlsPair(over: outer)
            let writer = CoWriter(client)
            try writer.write("head\r\n1234")
            try client.write("")
            try writer.flush()
            #expect(try server.reader.line() == "head" && server.read(upTo: 2) == Data("12".utf8))
            client.close()
            #expect(try server.reader.readToEnd() == Data("34".utf8))
        }
    }

    @Test func releasingSaysGoodbyeEvenToAPeerThatIsFarBehind() async throws {
        try await withCertificates { () throws in
            var (client, server): (TLSConnection, TLSConnection?) = try tlsPair()
            let data = patternedData(count: 1_000_000)
            try server?.write(data)
            server = nil
            // This is never read, so a socket that was closed already would answer with a reset.
            try client.closeWrite()
            try co_delay(.milliseconds(20))
            #expect(try client.reader.readToEnd() == data)
        }
    }

    @Test func closingWakesAReaderAndAWriter() async throws {
        try await withCertificates { () throws in
            let (client, server) = try tlsPair()
            let reader = co_async { try client.read() }
            let writer = co_async { while true { try client.write(Data(count: 1 << 20)) } }
            _ = try server.read()
            client.close()
            #expect(throws: CoError.closed) { try reader.await() }
            #expect(throws: CoError.closed) { try writer.await() }
            #expect(throws: CoError.closed) { try client.closeWrite() }
        }
    }

    @Test func writeThatIsCutShortNeverPassesForTheWhole() async throws {
        try await withCertificates { () throws in
            let (client, server) = try tlsPair()
            #expect(throws: CoError.timedOut) { try co_timeout(.zero) { try client.write("does nothing") } }
            try client.write("first\n")
            #expect(throws: CoError.timedOut) {
                try co_timeout(.milliseconds(200)) { try client.write(Data(count: 100 << 20)) }
            }
            #expect(throws: CoError.closed) { try client.write("more") }
            client.close()
            #expect(try server.reader.line() == "first")
            expectFailure(.truncated, saying: "close_notify") { try server.reader.readToEnd() }
        }
    }

    @Test func readThatTimesOutAtAnyByteLosesNothing() async throws {
        try await withCertificates { () throws in
            let (near, far) = try tcpPair()
            let slow = FaultyStream(far, .stall, after: .max)
            let (client, server) = try tlsPair(over: (near, slow))
            slow.left.withLock { $0 = 0 }
            try server.write("whole\n")
            for byte in slow.withheld.value {
                #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(1)) { try client.read() } }
                try far.write([byte])
            }
            #expect(try client.reader.line() == "whole")
        }
    }

    @Test func errorsOfOtherCodeOnTheThreadAreNotOursAndOursAreNotLeftBehind() async throws {
        try await withCertificates { () throws in
            let (client, server) = try tlsPair()
            let reader = co_async { try client.reader.line() }
            #expect(BIO_new_file("/no/such/file", "r") == nil && ERR_peek_error() != 0)
            try co_pause()
            _ = BIO_new_file("/no/such/file", "r")
            try server.write("fine\n")
            #expect(try reader.await() == "fine")
            expectFailure(.expired, saying: "expired") { try failingHandshake(identity: "expired") }
            #expect(ERR_peek_error() == 0)
        }
    }

    @Test func protocolIsTheServersBestThatTheClientOffers() async throws {
        try await withCertificates { () throws in
            func agree(_ offered: [String], _ accepted: [String]) throws -> [String?] {
                let (near, far) = try tcpPair()
                let server = co_async {
                    try? TLSConnection.server(over: far, identity: Certificates.identity(), protocols: accepted)
                }
                let client = try TLSConnection.client(
                    over: near, host: "127.0.0.1", trustedCertificates: Certificates.root, protocols: offered)
                return [client.negotiatedProtocol, try #require(try server.await()).negotiatedProtocol]
            }
            #expect(try agree(["a", "h2", "b"], ["c", "b", "h2"]) == ["b", "b"])
            #expect(try agree(["a"], []) + agree([], ["a"]) == [nil, nil, nil, nil])
            expectFailure(.refused, saying: "no application protocol") { try agree(["a"], ["b"]) }
            expectFailure(.badSetting, saying: "1 to 255 bytes") { try agree([""], []) }
        }
    }

    @Test func clientAndServerCanBeExplored() async throws {
        try await Certificates.prepare()
        let identity = try Certificates.identity()
        let answered = Locked(Set<Bool>())
        try await withWatchdog {
            try co_explore(runs: 40) {
                let listener = try TCPListener(host: "db.service.test", port: 443)
                try CoNetwork.allowResets(upTo: 1)
                let server = co_launch {
                    guard let connection = try? TLSConnection.server(over: listener.accept(), identity: identity),
                        let line = try? connection.reader.line()
                    else { return }
                    try? connection.write(line.uppercased())
                }
                defer { server.cancel() }
                do {
                    let client = try TLSConnection.connect(
                        host: "db.service.test", port: 443, trustedCertificates: Certificates.root)
                    try client.write("hello\n")
                    try #require(client.reader.readToEnd() == Data("HELLO".utf8))
                    answered.withLock { _ = $0.insert(true) }
                } catch is SystemCallError {
                    answered.withLock { _ = $0.insert(false) }
                }
            }
        }
        #expect(answered.value.contains(true))
    }
}
