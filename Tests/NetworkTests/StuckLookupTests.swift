import CoKitLinux
import Foundation
import TestSupport
import Testing

/// Takes the place of the C library's resolver, so that no query leaves the process. It never answers for "dead…".
private let resolverSource = """
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <netdb.h>
    #include <string.h>
    #include <unistd.h>
    int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
        while (name && strncmp(name, "dead", 4) == 0) pause();
        __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
        return real("127.0.0.1", service, hints, found);
    }
    """

@Suite struct StuckLookupTests {
    static let hasOwnResolver = ProcessInfo.processInfo.environment["COKIT_TEST_RESOLVER"] != nil

    @Test func deadNameServerHoldsUpNothingElse() async throws {
        guard Self.hasOwnResolver else { return try await runAgainWithOwnResolver() }
        try await inCoroutine {
            try TestServer.run { request in
                try request.reply(text: "alive")
            } body: { server throws in
                let alive = URL(string: "http://alive.invalid:\(server.address.port)/")!
                do {
                    let client = HTTPClient()
                    // More than the 20 threads that libcurl 8.20 allows its resolver by default.
                    let stuck = (0..<30).map {
                        client.co_send(
                            HTTPRequest(URL(string: "http://dead\($0).invalid/")!, timeout: .milliseconds(200)))
                    }
                    for response in stuck { #expect(try failure(of: response).kind == .timedOut) }
                    #expect(try client.co_get(alive).await().text == "alive")
                }
                // Closing that client must not wait for its lookups either, on the thread that all clients share.
                for _ in 0..<3 { #expect(try HTTPClient().co_get(alive).await().text == "alive") }
            }
        }
    }

    private func runAgainWithOwnResolver() async throws {
        let folder = try TemporaryFolder()
        defer { folder.remove() }
        let library = folder.file("resolver.so").path
        let compiler = try await runProcess(
            installedExecutable("gcc"),
            ["-shared", "-fPIC", "-o", library, folder.write(resolverSource, to: "r.c").path])
        try #require(compiler.status == 0, "\(compiler.stderr)")
        let run = try await runProcess(
            URL(fileURLWithPath: FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe")),
            ["--testing-library", "swift-testing", "--filter", "deadNameServerHoldsUpNothingElse"],
            environment: ["LD_PRELOAD": library, "COKIT_TEST_RESOLVER": "1", "no_proxy": "*"])
        #expect(run.status == 0 && run.stderr.contains("with 1 test"), "\(run.stdout)\(run.stderr)")
    }
}
