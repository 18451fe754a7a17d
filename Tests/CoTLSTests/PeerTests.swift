import CoTLS
import Foundation
import TestSupport
import Testing

/// Runs a client, with PORT in its words replaced, against a server of ours that gives `serve` one connection.
private func run(
    _ words: [String], input: String = "", protocols: [String] = [],
    serve: @escaping @Sendable (TLSConnection) throws -> Void
) throws -> (output: String, served: Result<Void, any Error>) {
    let listener = try TCPListener(host: "127.0.0.1", port: 0)
    let server = co_async {
        Result { try serve(.server(over: listener.accept(), identity: Certificates.identity(), protocols: protocols)) }
    }
    let client = try CoProcess.run(
        words.map { $0.replacingOccurrences(of: "PORT", with: "\(listener.address.port)") }, input: Data(input.utf8),
        directory: Certificates.folder.url)
    listener.close()
    return (String(decoding: client.output + client.errors, as: UTF8.self), try server.await())
}

private func words(_ command: String) -> [String] { command.components(separatedBy: " ") }

/// Starts `openssl s_server`, and returns the port that it chose.
private func startOpenSSL(_ options: String) throws -> (server: CoProcess, port: UInt16) {
    let server = try CoProcess(
        words("openssl s_server -accept 127.0.0.1:0 -cert good.pem -cert_chain middle.pem -key leaf.key \(options)"),
        directory: Certificates.folder.url)
    while let line = try server.output.line() {
        if line.hasPrefix("ACCEPT"), let port = UInt16(line.split(separator: ":").last!) { return (server, port) }
    }
    throw CoError.closed
}

private func connect(to port: UInt16) throws -> TLSConnection {
    try .connect(host: "127.0.0.1", port: port, trustedCertificates: Certificates.root)
}

private let oldVersion = "-tls1_1 -cipher DEFAULT:@SECLEVEL=0"

@Suite struct TLSPeerTests {
    @Test(arguments: ["1.2", "1.3"]) func curlFetchesFromOurServer(version: String) async throws {
        try await withCertificates {
            let command = "curl -sS --noproxy * --cacert root.pem --tls-max \(version) https://127.0.0.1:PORT/"
            let (output, served) = try run(words(command), protocols: ["http/1.1"]) { connection in
                while try connection.reader.line()?.isEmpty == false {}
                try connection.write("HTTP/1.0 200 OK\r\n\r\n\(connection.negotiatedProtocol ?? "none")")
            }
            try served.get()
            #expect(output == "http/1.1")
        }
    }

    @Test(arguments: ["-tls1_2", "-tls1_3", "-maxfraglen 512"]) func openSSLsClientIsServed(options: String)
        async throws
    {
        try await withCertificates {
            let reply = String(repeating: "y", count: 300_000)
            let command = "openssl s_client -quiet -verify_quiet -verify_return_error -CAfile root.pem \(options)"
            let (output, served) = try run(
                words(command + " -servername localhost -connect 127.0.0.1:PORT"), input: "ask\n"
            ) {
                try $0.write($0.reader.line()! + reply)
            }
            try served.get()
            let isWhole = output == "ask" + reply
            #expect(isWhole, "\(output.suffix(200))")
        }
    }

    @Test(arguments: ["-tls1_2", "-tls1_3"]) func openSSLsServerAnswers(version: String) async throws {
        try await withCertificates {
            let (server, port) = try startOpenSSL("-rev \(version)")
            let connection = try connect(to: port)
            try connection.write("hello\n")
            #expect(try connection.reader.line() == "olleh")
            try connection.closeWrite()
            #expect(try connection.read() == nil)
            withExtendedLifetime(server) {}
        }
    }

    @Test func keysMayBeRenewedMidway() async throws {
        try await withCertificates {
            let (server, port) = try startOpenSSL("-tls1_3 -msg")
            let connection = try connect(to: port)
            try connection.write("before\n")
            while try server.output.line() != "before" {}
            try server.write(Data("K\n".utf8))
            while try server.output.line()?.contains("KeyUpdate") == false {}
            try server.write(Data("after\n".utf8))
            #expect(try connection.reader.line() == "after")
            try connection.write("renewed\n")
            while try #require(try server.output.line()) != "renewed" {}
        }
    }

    @Test func versionsBeforeOnePointTwoAreRefused() async throws {
        try await withCertificates {
            let served = try run(words("openssl s_client \(oldVersion) -connect 127.0.0.1:PORT")) { _ in }.served
            expectFailure(.protocolFailure, saying: "too old") { try served.get() }
            let (server, port) = try startOpenSSL(oldVersion)
            let error = #expect(throws: TLSError.self) { try connect(to: port) }
            #expect(error?.description.contains("version") == true)
            withExtendedLifetime(server) {}
        }
    }

    @Test(arguments: [true, false]) func pythonsClientEndsWithOrWithoutAGoodbye(isPolite: Bool) async throws {
        try await withCertificates {
            let script = """
                import socket, ssl
                context = ssl.create_default_context(cafile="root.pem")
                peer = context.wrap_socket(socket.create_connection(("127.0.0.1", PORT)), server_hostname="localhost")
                peer.sendall(b"x" * 100000)
                peer.\(isPolite ? "unwrap" : "close")()
                """
            let (output, served) = try run(["python3", "-c", script]) { connection in
                try #require(connection.reader.exactly(100_000).count == 100_000)
                try #require(connection.read() == nil)
            }
            #expect(output == "")
            if isPolite { try served.get() } else { expectFailure(.truncated, saying: "close_notify", served.get) }
        }
    }

    /// Its tickets arrive when we have no more reason to read.
    @Test(arguments: [10, 2_000_000]) func pythonsServerGetsAllFromAClientThatOnlyWrites(size: Int) async throws {
        try await withCertificates {
            let script = """
                import socket, ssl, time
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain("good.pem", "leaf.key")
                context.sni_callback = lambda peer, name, context: print(name)
                listener = socket.create_server(("127.0.0.1", 0))
                print(listener.getsockname()[1], flush=True)
                peer = context.wrap_socket(listener.accept()[0], server_side=True, suppress_ragged_eofs=False)
                time.sleep(0.05)
                print(len(peer.makefile("rb").read()))
                """
            let server = try CoProcess(["python3", "-c", script], directory: Certificates.folder.url)
            let port = try #require(try server.output.line().flatMap { UInt16($0) })
            let connection = try TLSConnection.client(
                over: TCPConnection.connect(host: "127.0.0.1", port: port), host: "a.service.test",
                trustedCertificates: Certificates.root)
            try connection.write(Data(count: size))
            connection.close()
            let said = try server.output.readToEnd() + server.errors.readToEnd()
            #expect(String(decoding: said, as: UTF8.self) == "a.service.test\n\(size)\n")
        }
    }
}
