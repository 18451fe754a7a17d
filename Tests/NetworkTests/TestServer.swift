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
        while let words = try connection.reader.line()?.components(separatedBy: " ") {
            var headers: HTTPHeaders = [:]
            while let line = try connection.reader.lineBytes(), let colon = line.firstIndex(of: UInt8(ascii: ":")) {
                let name = String(decoding: line[..<colon], as: UTF8.self)
                headers.add(name, bytes: Array(line[(colon + 1)...].drop { $0 == UInt8(ascii: " ") }))
            }
            let request = Request(
                method: words[0], target: words[1], headers: headers, body: try body(headers, from: connection.reader),
                connection: connection)
            requests.append(request)
            try handler(request)
        }
    }

    private func body(_ headers: HTTPHeaders, from reader: CoReader) throws -> Data {
        guard headers["Transfer-Encoding"] == "chunked" else {
            return try reader.exactly(headers["Content-Length"].flatMap { Int($0) } ?? 0)
        }
        var body = Data()
        while true {
            guard let size = try reader.line().flatMap({ Int($0, radix: 16) }) else { throw CoError.closed }
            body += try reader.exactly(size + 2).dropLast(2)
            if size == 0 { return body }
        }
    }
}
