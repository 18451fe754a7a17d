import BenchKit
import CoTLS
import Foundation

/// A new certificate on the P-256 curve, which `body` may trust by its file.
private func withCertificate(_ body: (TLSIdentity, _ trusted: URL) throws -> Figure) throws -> Figure {
    // Go reads no such file, and a system's may choose another curve for the key agreement.
    setenv("OPENSSL_CONF", "/dev/null", 1)
    let file: URL = FileManager.default.temporaryDirectory.appending(path: "cokit-tls-\(getpid()).pem")
    let command: String =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=bench "
        + "-addext subjectAltName=IP:127.0.0.1 -keyout -"
    try CoProcess.run(command.components(separatedBy: " ")).output.write(to: file)
    defer { unlink(file.path) }
    return try body(TLSIdentity(certificateChain: file, privateKey: file), file)
}

private func securePair(_ identity: TLSIdentity, _ trusted: URL) throws -> (client: any CoStream, server: any CoStream)
{
    let (near, far): (TCPConnection, TCPConnection) = try connectedPair()
    let server: Promise<TLSConnection> = co_async { try .server(over: far, identity: identity) }
    return (try TLSConnection.client(over: near, host: "127.0.0.1", trustedCertificates: trusted), try server.await())
}

@Sendable func tlsBulk(_ bench: Bench) throws -> Figure {
    try withCertificate { (identity: TLSIdentity, trusted: URL) in
        let (client, server): (any CoStream, any CoStream) = try securePair(identity, trusted)
        let (count, piece): (Int, Data) = (bench.size(6000), Data(count: 64 << 10))
        return try measure(count * 64, "ns/KiB", expecting: count * piece.count) {
            co_launch {
                for _ in 0..<count { try client.write(piece) }
                try client.closeWrite()
            }
            return try countBytes(from: server)
        }
    }
}

@Sendable func tlsLines(_ bench: Bench) throws -> Figure {
    try withCertificate { (identity: TLSIdentity, trusted: URL) in
        try exchangeLines(on: (0..<32).map { _ in try securePair(identity, trusted) }, count: bench.size(32_000))
    }
}

@Sendable func tlsHandshakes(_ bench: Bench) throws -> Figure {
    try withCertificate { (identity: TLSIdentity, trusted: URL) in
        try timeConnections(bench.size(300)) { (connection: TCPConnection) in
            try TLSConnection.server(over: connection, identity: identity).write("x")
        } visit: { (port: UInt16) in
            try TLSConnection.connect(host: "127.0.0.1", port: port, trustedCertificates: trusted).read()?.count ?? 0
        }
    }
}
