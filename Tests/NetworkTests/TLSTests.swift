import CoKitLinux
import Foundation
import TestSupport
import Testing

private let hasHTTP2Server = (try? installedExecutable("nghttpd")) != nil

@Suite struct TLSTests {
    /// Makes a certificate for `host` alone, as cert.pem and key.pem in a new folder.
    private func makeCertificate(for host: String) async throws -> TemporaryFolder {
        let folder = try TemporaryFolder()
        let arguments =
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test "
            + "-addext subjectAltName=IP:\(host) -keyout key.pem -out cert.pem"
        let outcome = try await runProcess(
            installedExecutable("openssl"), arguments.components(separatedBy: " "), directory: folder.url)
        try #require(outcome.status == 0, "\(outcome.stderr)")
        return folder
    }

    /// Runs a program that serves the files of `folder` on `address`, for as long as `body` runs.
    private func withProgram(
        _ command: String, in folder: TemporaryFolder, on address: SocketAddress,
        body: @escaping @Sendable () throws -> Void
    ) async throws {
        let words = command.components(separatedBy: " ")
        let server = try ChildProcess(installedExecutable(words[0]), Array(words.dropFirst()), directory: folder.url)
        defer {
            server.send(SIGKILL)
            folder.remove()
        }
        try await inCoroutine {
            try poll { (try? TCPConnection.connect(host: address.host, port: address.port)) != nil }
            try body()
        }
    }

    @Test(arguments: [("127.0.0.71", true), ("127.0.0.72", false)])
    func acceptsOnlyATrustedCertificateForTheHost(host: String, isNamed: Bool) async throws {
        let folder = try await makeCertificate(for: "127.0.0.71")
        try folder.write("over TLS", to: "page")
        let address = try unusedAddress(host: host)
        let url = URL(string: "https://\(address)/page")!
        let command = "openssl s_server -WWW -cert cert.pem -key key.pem -accept \(address)"
        try await withProgram(command, in: folder, on: address) {
            let untrusted = try failure(of: HTTPClient().co_get(url))
            #expect(untrusted.kind == .tls && untrusted.reason.contains("certificate"))
            #expect(try failure(of: HTTPClient(trustedCertificates: folder.file("missing")).co_get(url)).kind == .tls)
            let response = HTTPClient(trustedCertificates: folder.file("cert.pem")).co_get(url)
            if isNamed {
                #expect(try response.await().text == "over TLS")
            } else {
                #expect(try failure(of: response).kind == .tls)
            }
        }
    }

    /// In a process of its own, for the sake of the variable. With -www the server answers any GET, as a proxy would.
    @Test func httpsProxyIsCheckedAgainstTheChosenAuthorities() async {
        await #expect(processExitsWith: .success) {
            let address = try unusedAddress(host: "127.0.0.76")
            let folder = try await TLSTests().makeCertificate(for: address.host)
            let command = "openssl s_server -www -cert cert.pem -key key.pem -accept \(address)"
            try await TLSTests().withProgram(command, in: folder, on: address) {
                let (proxy, url) = (URL(string: "https://\(address)")!, URL(string: "http://\(try unusedAddress())/")!)
                try #require(failure(of: HTTPClient(proxy: proxy).co_get(url)).kind == .tls)
                let trusting = HTTPClient(trustedCertificates: folder.file("cert.pem"), proxy: proxy)
                try #require(trusting.co_get(url).await().status == 200)
                setenv("SSL_CERT_FILE", folder.file("cert.pem").path, 1)
                try #require(HTTPClient(proxy: proxy).co_get(url).await().status == 200)
            }
        }
    }

    /// On a connection that libcurl 7.88 shares, a body stalls at its last bytes in some rounds.
    @Test(.enabled(if: hasHTTP2Server, "needs nghttpd")) func streamsThatEndTogetherAllFinish() async throws {
        let address = try unusedAddress(host: "127.0.0.75")
        let folder = try await makeCertificate(for: address.host)
        try folder.write(Data(count: 200_000), to: "page")
        let command = "nghttpd --address=\(address.host) \(address.port) key.pem cert.pem"
        try await withProgram(command, in: folder, on: address) {
            let client = HTTPClient(trustedCertificates: folder.file("cert.pem"))
            for _ in 1...100 {
                let responses = (1...4).map { _ in client.co_get(URL(string: "https://\(address)/page")!) }
                let sizes = try Promise.all(responses).await().map(\.body.count)
                #expect(sizes == Array(repeating: 200_000, count: 4))
            }
        }
    }

    @Test(.enabled(if: hasHTTP2Server, "needs nghttpd"))
    func speaksHTTP2WithDownloadsAndCancelsAndKeepsItsConnections() async throws {
        let address = try unusedAddress(host: "127.0.0.73")
        let folder = try await makeCertificate(for: address.host)
        let large = patternedData(count: 12_000_000)
        try folder.write(large, to: "large")
        try folder.write("small", to: "small")
        let command = "nghttpd --address=\(address.host) \(address.port) key.pem cert.pem"
        try await withProgram(command, in: folder, on: address) {
            let client = HTTPClient(trustedCertificates: folder.file("cert.pem"))
            let largeRequest = HTTPRequest(URL(string: "https://\(address)/large")!)
            let kept = ["a", "b"].map { client.co_download(largeRequest, to: folder.file($0)).response }
            let dropped = client.co_download(largeRequest, to: folder.file("dropped"))
            let small = (0..<50).map { _ in client.co_get(URL(string: "https://\(address)/small")!) }
            _ = try dropped.progress.receive()
            dropped.response.cancel()
            #expect(try Promise.all(small).await().allSatisfy { $0.version == "HTTP/2" && $0.text == "small" })
            _ = try Promise.all(kept).await()
            #expect(try ["a", "b"].allSatisfy { try Data(contentsOf: folder.file($0)) == large })
            // The kernel's table has the remote address in hexadecimal, and then 01 for "established".
            let remote = String(format: " 4900007F:%04X 01 ", address.port)
            func connections() -> Set<Substring> {
                let sockets = String.co_lines(of: URL(fileURLWithPath: "/proc/net/tcp"))
                return Set(sockets.filter { $0.contains(remote) }.map { $0.split(separator: " ")[1] })
            }
            let before = connections()
            #expect(CurlMulti.sharesConnections ? before.count == 1 : before.count > 1)
            _ = try client.co_get(URL(string: "https://\(address)/small")!).await()
            #expect(connections() == before)
            withExtendedLifetime(client) {}
        }
    }
}

/// Its clean-up would race with any thread that has used it and is ending.
@Test func openSSLIsNotCleanedUpAtExit() async throws {
    #expect(try await runProcess(builtExecutable("process-probe"), ["exit"]).stdout == "usable\n")
}
