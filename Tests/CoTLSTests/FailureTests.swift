import CoTLS
import Foundation
import TestSupport
import Testing

/// Throws what the client does, after checking that the server was told why.
func failingHandshake(identity: String = "good", host: String = "localhost", trusting: String? = "root") throws {
    let (near, far) = try tcpPair()
    let identity = try Certificates.identity(identity)
    let server = co_async { Result { try TLSConnection.server(over: far, identity: identity) } }
    defer { expectFailure(.refused, saying: "alert") { try server.await().get() } }
    _ = try TLSConnection.client(
        over: near, host: host, trustedCertificates: trusting.map { Certificates.folder.file("\($0).pem") })
}

@Suite struct TLSFailureTests {
    @Test func certificateMustBeValidTrustedAndForTheHost() async throws {
        try await withCertificates {
            expectFailure(.expired, saying: "localhost: its certificate has expired") {
                try failingHandshake(identity: "expired")
            }
            for trusted in ["other", nil] {
                expectFailure(.untrusted, saying: "not trusted") { try failingHandshake(trusting: trusted) }
            }
            for host in ["elsewhere", "127.0.0.2", "::1", "service.test", "a.b.service.test", "good"] {
                expectFailure(.wrongName, saying: "\(host): its certificate is for another host") {
                    try failingHandshake(host: host)
                }
            }
        }
    }

    @Test(arguments: ["LOCALHOST", "localhost.", "a.service.test", "127.0.0.1"])
    func hostMayBeSpelledInAnyUsualWay(host: String) async throws {
        try await withCertificates {
            let (near, far) = try tcpPair()
            let server = co_async { try TLSConnection.server(over: far, identity: Certificates.identity()) }
            let client = try TLSConnection.client(over: near, host: host, trustedCertificates: Certificates.root)
            try server.await().write("hi\n")
            #expect(try client.reader.line() == "hi")
        }
    }

    @Test func settingsThatCannotBeUsedAreNamed() async throws {
        try await withCertificates {
            let (file, near) = (Certificates.folder.file, try tcpPair().client)
            for host in ["", ".", ".service.test", "localhost\0.evil", String(repeating: "x", count: 300)] {
                expectFailure(.badSetting, saying: "not a host name") {
                    try TLSConnection.client(over: near, host: host, trustedCertificates: Certificates.root)
                }
            }
            for (name, words) in [("missing", "missing: No such file"), ("good.ext", "good.ext: it is not in PEM")] {
                expectFailure(.badSetting, saying: words) {
                    try TLSConnection.client(over: near, host: "localhost", trustedCertificates: file(name))
                }
            }
            for (chain, key, words) in [
                ("missing", "leaf.key", "missing: No such file"), ("good.pem", "missing", "missing: No such file"),
                ("leaf.key", "leaf.key", "certificate chain"), ("good.pem", "good.pem", "private key"),
                ("good.pem", "other.key", "does not match"), ("good.pem", "edwards.key", "does not match"),
                ("good.pem", "locked.key", "passphrase"),
            ] {
                expectFailure(.badSetting, saying: words) {
                    try TLSIdentity(certificateChain: file(chain), privateKey: file(key))
                }
            }
        }
    }

    @Test func trustFollowsItsFileAndFilesMayBeSavedOnWindows() async throws {
        try await withCertificates {
            let folder = Certificates.folder
            func saved(_ names: String...) throws -> String {
                let text = try names.map { try String(contentsOf: folder.file($0), encoding: .utf8) }.joined()
                return "\u{FEFF}" + text.replacingOccurrences(of: "\n", with: "\r\n")
            }
            try folder.write(saved("other.pem"), to: "changing.pem")
            expectFailure(.untrusted, saying: "not trusted") { try failingHandshake(trusting: "changing") }
            let trusted = try folder.write(saved("root.pem", "other.pem"), to: "changing.pem")
            let both = try folder.write(saved("good.pem", "leaf.key"), to: "both.pem")
            let (near, far) = try tcpPair()
            let server = co_async {
                try TLSConnection.server(over: far, identity: TLSIdentity(certificateChain: both, privateKey: both))
            }
            let client = try TLSConnection.client(over: near, host: "localhost", trustedCertificates: trusted)
            try server.await().close()
            #expect(try client.read() == nil)
        }
    }

    @Test func peerThatDoesNotSpeakTLSIsNamed() async throws {
        try await withCertificates {
            let (near, far) = try tcpPair()
            try far.write("HTTP/1.1 400 Bad Request\r\n\r\n")
            expectFailure(.protocolFailure, saying: "not TLS") {
                try TLSConnection.client(over: near, host: "localhost", trustedCertificates: Certificates.root)
            }
            let (browser, server) = try tcpPair()
            try browser.write("GET / HTTP/1.1\r\n\r\n")
            expectFailure(.protocolFailure, saying: "not TLS") {
                try TLSConnection.server(over: server, identity: Certificates.identity())
            }
        }
    }

    /// Each end sends a line and says goodbye. One of them is faulty from some byte on, at every stage of that.
    @Test(arguments: [FaultyStream.Fault.cut, .stall, .damage], [false, true])
    func peerThatFailsAtAnyStageIsNeverASuccess(fault: FaultyStream.Fault, isServerFaulty: Bool) async throws {
        try await withCertificates {
            let identity = try Certificates.identity()
            @Sendable func talk(over stream: any CoStream, asServer: Bool) throws -> Data {
                let end: TLSConnection =
                    try asServer
                    ? .server(over: stream, identity: identity)
                    : .client(over: stream, host: "localhost", trustedCertificates: Certificates.root)
                try end.write(String(repeating: "x", count: 200))
                try end.closeWrite()
                return try end.reader.readToEnd()
            }
            /// Returns what the sound end got, and how much the other sent.
            func run(faultyAfter count: Int) throws -> (outcome: Result<Data, any Error>, sent: Int) {
                let (near, far) = try tcpPair()
                let faulty = FaultyStream(far, fault, after: count)
                let peer = co_launch { _ = try? talk(over: faulty, asServer: isServerFaulty) }
                let limit: Duration = fault == .stall && count < .max ? .milliseconds(30) : .seconds(60)
                let outcome = Result { try co_timeout(limit) { try talk(over: near, asServer: !isServerFaulty) } }
                try peer.cancelAndJoin()
                return (outcome, count - faulty.left.value)
            }
            let whole = try run(faultyAfter: .max)
            #expect(try whole.outcome.get().count == 200)
            // Damage to a record's header may go unnoticed, or be taken for a longer record, so it goes into bodies.
            let offsets =
                fault == .damage
                ? [20, whole.sent - 270, whole.sent - 100, whole.sent - 8]
                : [0, 3] + Array(stride(from: 20, to: whole.sent - 10, by: 90)) + [whole.sent - 24, whole.sent - 8]
            for offset in offsets {
                let error = try #require(throws: (any Error).self) { try run(faultyAfter: offset).outcome.get() }
                switch fault {
                case .stall: #expect(error as? CoError == .timedOut, "\(offset): \(error)")
                case .cut: #expect((error as? TLSError)?.kind == .truncated || error is SystemCallError, "\(error)")
                case .damage: #expect(error is TLSError || error is SystemCallError, "\(offset): \(error)")
                }
            }
        }
    }
}
