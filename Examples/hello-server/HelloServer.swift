import CoKitLinux
import Foundation
import Synchronization

/// Answers every HTTP request on 127.0.0.1 with a greeting, from one coroutine for each connection.
@main
struct HelloServer {
    private static let reply: [UInt8] = Array("HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!".utf8)
    private static let endOfRequest: [UInt8] = Array("\r\n\r\n".utf8)
    private static let served: Atomic<Int> = Atomic(0)

    static func main() {
        let arguments: [String] = CommandLine.arguments
        guard arguments.count == 3, let threads: Int = Int(arguments[1]), (1...1024).contains(threads),
            let port: UInt16 = UInt16(arguments[2])
        else { fail("usage: hello-server THREADS PORT  (1 to 1024 threads; port 0 picks a free one)", status: 2) }
        do {
            try co_run { try run(threads: threads, port: port) }
        } catch {
            fail("hello-server: \(error)", status: 1)
        }
        print("http \(threads) \(served.load(ordering: .relaxed)) requests")
    }

    /// Serves until SIGINT or SIGTERM.
    private static func run(threads: Int, port: UInt16) throws {
        let stop: Chan<Int32> = try co_signals(SIGINT, SIGTERM)
        let listener: TCPListener = try TCPListener(host: "127.0.0.1", port: port)
        report("listening on \(listener.address)")
        let server: Promise<Void> = co_async(on: CoPool(threads: threads)) {
            while true {
                let connection: TCPConnection = try listener.accept()
                // A client that goes away is no fault of the server's.
                co_launch { try? serve(connection) }
            }
        }
        try co_select(stop.onReceive { _ in }, server.onResult { try $0.get() })
        stop.close()
        // The connections' coroutines are its children, so they are cancelled too, and `co_run` waits for them.
        server.cancel()
    }

    /// Requests have no body here: each ends at its first blank line. One that outgrows the buffer is hung up on.
    private static func serve(_ connection: TCPConnection) throws {
        let buffer: UnsafeMutableRawBufferPointer = .allocate(byteCount: 4096, alignment: 1)
        var used: Int = 0
        var answered: Int = 0
        defer {
            buffer.deallocate()
            served.add(answered, ordering: .relaxed)
        }
        while case let count:Int = try connection.read(into: .init(rebasing: buffer[used...])), count > 0 {
            used += count
            while let length: Int = requestLength(in: .init(rebasing: buffer[..<used])) {
                try connection.write(reply)
                answered += 1
                buffer.copyMemory(from: .init(rebasing: buffer[length..<used]))
                used -= length
            }
        }
    }

    private static func requestLength(in bytes: UnsafeRawBufferPointer) -> Int? {
        stride(from: endOfRequest.count, through: bytes.count, by: 1).first { (end: Int) -> Bool in
            bytes[(end - endOfRequest.count)..<end].elementsEqual(endOfRequest)
        }
    }

    private static func report(_ line: String) {
        FileHandle.standardError.write(Data((line + "\n").utf8))
    }

    private static func fail(_ message: String, status: Int32) -> Never {
        report(message)
        exit(status)
    }
}
