import CoKitLinux
import Foundation
import TestSupport

/// A loopback HTTP/1.1 server whose answers a test writes byte for byte.
final class TestServer: Sendable {
    struct Request: Sendable {
        let method: String
        let target: String
        let headers: HTTPHeaders
        let body: Data
        let connection: TCPConnection

        var text: String { String(decoding: body, as: UTF8.self) }

        func reply(_ status: Int = 200, _ fields: [String] = [], text: String = "") throws {
            try reply(status, fields, body: Data(text.utf8))
        }

        func reply(_ status: Int = 200, _ fields: [String] = [], body: Data) throws {
            try sendHead(status, fields + ["Content-Length: \(body.count)"])
            if method != "HEAD" { try connection.write(body) }
        }

        func sendHead(_ status: Int, _ fields: [String]) throws {
            try connection.write((["HTTP/1.1 \(status) Status"] + fields + ["", ""]).joined(separator: "\r\n"))
        }

        func sendEndlessBody(_ status: Int = 200, _ fields: [String] = []) throws {
            try sendHead(status, fields)
            while true { try connection.write(Data(count: 1 << 16)) }
        }

        func waitForHangUp() {
            while (try? connection.read()) != nil {}
        }
    }

    let requests = Locked<[Request]>([])
    let connections = Locked(0)
    private let listener: TCPListener

    /// Serves, on the calling coroutine's scheduler, for as long as `body` runs.
    static func run<T>(
        host: String = "127.0.0.1", _ handler: @escaping @Sendable (Request) throws -> Void,
        body: (TestServer) throws -> T
    ) throws -> T {
        let server = try TestServer(host: host)
        let acceptor = co_launch {
            while true {
                let connection = try server.listener.accept()
                server.connections.add(1)
                co_launch {
                    defer { connection.close() }
                    try? server.serve(connection, with: handler)
                }
            }
        }
        defer { acceptor.cancel() }
        return try body(server)
    }

    private init(host: String) throws {
        listener = try TCPListener(host: host, port: 0)
    }

    var address: SocketAddress { listener.address }

    func url(_ path: String = "/") -> URL { URL(string: "http://\(address)\(path)")! }

    private func serve(_ connection: TCPConnection, with handler: (Request) throws -> Void) throws {
        var pending = Data()
        while true {
            guard let end = pending.range(of: Data("\r\n\r\n".utf8)) else {
                guard let more = try connection.read() else { return }
                pending += more
                continue
            }
            let lines = String(data: pending[..<end.lowerBound], encoding: .isoLatin1)!.components(separatedBy: "\r\n")
            pending = Data(pending[end.upperBound...])
            var headers: HTTPHeaders = [:]
            for line in lines.dropFirst() {
                let parts = line.split(separator: ":", maxSplits: 1, omittingEmptySubsequences: false)
                headers.add(String(parts[0]), bytes: parts[1].unicodeScalars.drop { $0 == " " }.map { UInt8($0.value) })
            }
            let length = headers["Content-Length"].flatMap { Int($0) } ?? 0
            while pending.count < length {
                guard let more = try connection.read(upTo: 1 << 18) else { return }
                pending += more
            }
            let words = lines[0].components(separatedBy: " ")
            let request = Request(
                method: words[0], target: words[1], headers: headers, body: pending.prefix(length),
                connection: connection)
            pending = Data(pending.dropFirst(length))
            requests.append(request)
            try handler(request)
        }
    }
}
