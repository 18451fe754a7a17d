import CoKitLinux
import Foundation
import TestSupport
import Testing

/// Runs `body` as a coroutine on a thread of its own, under the watchdog.
func inCoroutine(_ body: @escaping @Sendable () throws -> Void) async throws {
    try await withWatchdog { try co_run(body) }
}

/// Runs `body` as a coroutine beside a server, with a client that no other test shares.
func withServer(
    _ handler: @escaping @Sendable (TestServer.Request) throws -> Void,
    body: @escaping @Sendable (TestServer, HTTPClient) throws -> Void
) async throws {
    try await inCoroutine { try TestServer.run(handler) { try body($0, HTTPClient()) } }
}

/// The error with which `promise` rejects.
func failure(of promise: Promise<HTTPResponse>) throws -> HTTPError {
    try #require(throws: HTTPError.self) { try promise.await() }
}

/// For what announces itself in no other way. The watchdog is the limit.
func poll(until condition: () throws -> Bool) throws {
    while try !condition() { try co_delay(.milliseconds(5)) }
}

/// libdispatch opens its timer's descriptor on a thread of its own, which has done so by the time a second timer fires.
func waitForDispatchToOpenItsDescriptors() throws {
    for _ in 0..<2 {
        try co_callback { DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(1), execute: $0) }
    }
}

/// Without the epoll set and the eventfd that each of a pool's workers opens at its first wait, and keeps.
func openDescriptors() throws -> Int {
    let targets = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").compactMap {
        try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\($0)")
    }
    return targets.count - 2 * targets.count { $0.contains("eventfd") }
}

/// Bytes in which a lost or repeated block shows.
func patternedData(count: Int) -> Data {
    let block = Data((0..<4093).map { UInt8(truncatingIfNeeded: $0 &* 31 &+ $0 >> 8) })
    var data = Data(capacity: count + block.count)
    while data.count < count { data += block }
    return data.prefix(count)
}

func gzipped(_ data: Data) async throws -> Data {
    let folder = try TemporaryFolder()
    defer { folder.remove() }
    _ = try await runProcess(installedExecutable("gzip"), [folder.write(data, to: "body").path])
    return try Data(contentsOf: folder.file("body.gz"))
}

/// A port on which nothing listens. No other test binds to this host, so none can take the port meanwhile.
func unusedAddress(host: String = "127.0.0.99") throws -> SocketAddress {
    try TCPListener(host: host, port: 0).address
}

/// Its label is too long for DNS, so the lookup fails without a query leaving the machine.
let unresolvableHost = String(repeating: "x", count: 70) + ".invalid"

let hasIPv6 = (try? TCPListener(host: "::1", port: 0)) != nil

extension HTTPResponse {
    var text: String { String(decoding: body, as: UTF8.self) }
}
