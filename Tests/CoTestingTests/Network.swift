import CoKitLinux
import CoTesting
import Foundation
import TestSupport
import Testing

private func pair(at host: String = "db.test") throws -> (client: TCPConnection, server: TCPConnection) {
    let listener = try TCPListener(host: host, port: 0)
    return (try TCPConnection.connect(host: host, port: listener.address.port), try listener.accept())
}

private func errorCode(of call: () throws -> Any?) -> Int32? {
    do { _ = try call() } catch { return (error as? SystemCallError)?.code }
    return nil
}

@Suite struct Network {
    @Test func bytesArriveInOrderInAnyPieces() async throws {
        let splits = try await outcomes {
            let (client, server) = try pair()
            #expect(client.localAddress == server.remoteAddress && client.remoteAddress == server.localAddress)
            try client.write("abc")
            try client.closeWrite()
            var pieces: [String] = []
            while let piece = try server.read() { pieces.append(String(decoding: piece, as: UTF8.self)) }
            return pieces.joined(separator: " ")
        }
        #expect(splits == ["abc", "a bc", "ab c", "a b c"])
    }

    @Test func writerWaitsForASlowReader() async throws {
        let sent = Data((0..<600_000).map { UInt8(truncatingIfNeeded: $0 % 251) })
        try await explore(runs: 5) {
            let (client, server) = try pair()
            let writer = co_async { try client.write(sent) }
            try co_delay(.seconds(1))
            #expect(writer.isPending)
            #expect(try server.reader.exactly(sent.count) == sent)
        }
    }

    @Test func namesPortsAndMachines() async throws {
        try await explore(runs: 5) {
            let nodes = try ["a", "b"].map { name in
                try CoNetwork.$host.withValue(name) { try TCPListener(host: "0.0.0.0", port: 80) }
            }
            let anywhere = try TCPListener(host: "::", port: 81)
            let client = try CoNetwork.$host.withValue("a") { try TCPConnection.connect(host: "B", port: 80) }
            #expect(try nodes[1].accept().remoteAddress.host == nodes[0].address.host)
            #expect(client.remoteAddress == nodes[1].address)
            _ = try (TCPConnection.connect(host: "c", port: 81), anywhere.accept())
            #expect(errorCode { try TCPConnection.connect(host: "c", port: 80) } == ECONNREFUSED)
            #expect(errorCode { try TCPConnection.connect(host: "a\0b", port: 80) } == EINVAL)
            #expect(errorCode { try TCPListener(host: "a", port: 80) } == EADDRINUSE)
            nodes[0].close()
            #expect(throws: CoError.closed) { try nodes[0].accept() }
            #expect(errorCode { try TCPConnection.connect(host: "a", port: 80) } == ECONNREFUSED)
            #expect(throws: CoError.misuse) { try CoNetwork.setLatency(.seconds(-1) ... .zero) }
            #expect(throws: CoError.misuse) { try CoNetwork.partition("") }
        }
        #expect(throws: CoError.misuse) { try CoNetwork.heal() }
    }

    @Test func closingWakesWaitersAndWritingToTheClosedFails() async throws {
        try await explore(runs: 30) {
            let (client, server) = try pair()
            let reader = co_async { Result { try server.read() } }
            server.close()
            #expect(throws: CoError.closed) { try reader.await().get() }
            #expect(try client.read() == nil)
            try client.write("lost")
            #expect(errorCode { try client.write("refused") } == EPIPE)
        }
    }

    @Test func loopThatIgnoresCancellationDoesNotHangTheRun() async throws {
        try await exploreAsync(runs: 1) {
            let listener = try TCPListener(host: "deaf.test", port: 80)
            co_launch { while true { _ = try? listener.accept() } }
        }
    }

    @Test func latencyIsWithinItsRange() async throws {
        let times = try await outcomes {
            let (client, server) = try pair()
            try CoNetwork.setLatency(.seconds(1) ... .seconds(2))
            try CoNetwork.setLatency(.seconds(50) ... .seconds(50), of: "elsewhere")
            let start = co_now()
            try client.write("x")
            _ = try server.read()
            return co_now() - start
        }
        #expect(times.count > 4 && times.allSatisfy { (.seconds(1) ... .seconds(2.2)).contains($0) })
    }

    @Test func partitionHoldsBackUntilItHeals() async throws {
        try await explore(runs: 30) {
            let (cut, spared) = try (pair(), CoNetwork.$host.withValue("friend") { try pair() })
            try CoNetwork.setLatency(.seconds(1) ... .seconds(2))
            try cut.client.write("on its ")
            try CoNetwork.partition("db.test", from: "localhost")
            try cut.client.write("way\n")
            try spared.client.write("through\n")
            #expect(try spared.server.reader.line() == "through")
            #expect(throws: CoError.timedOut) { try co_timeout(.seconds(60)) { try cut.server.read() } }
            #expect(errorCode { try pair() } == ETIMEDOUT)
            try CoNetwork.heal()
            #expect(try cut.server.reader.line() == "on its way")
        }
    }

    @Test func resetReachesBothEndsAndIsInTheStory() async throws {
        let found = try await counterexample {
            try await explore {
                let (client, server) = try pair()
                let reader = co_async { errorCode { try server.read() } }
                try CoNetwork.reset("db.test")
                #expect(try reader.await() == ECONNRESET && errorCode { try client.write("x") } == ECONNRESET)
                throw Boom()
            }
        }
        #expect(found.error is Boom && found.description.contains("Replay it"))
        #expect(found.steps.contains { $0.hasPrefix("the network resets a connection to db.test:") })
    }
}
