import CoTLS
import Foundation
import TestSupport
import Testing

func inCoroutine(_ body: @escaping @Sendable () throws -> Void) async throws {
    try await withWatchdog { try co_run(body) }
}

/// An authority, and certificates that it has signed by way of a second. They are made once, and removed at exit.
enum Certificates {
    static let folder: TemporaryFolder = {
        let folder = try! TemporaryFolder()
        let script = """
            set -e
            key() { openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out $1.key; }
            sign() {
                echo "$4" >$1.ext
                openssl req -new -key ${5:-leaf}.key -subj /CN=$1 |
                    openssl x509 -req -CA $2.pem -CAkey $2.key -days $3 -extfile $1.ext -out $1.pem
                cat $2.pem >>$1.pem
            }
            for name in root other middle leaf; do key $name; done
            for name in root other; do openssl req -x509 -key $name.key -subj /CN=$name -days 2 -out $name.pem; done
            sign middle root 2 basicConstraints=critical,CA:true middle
            sign good middle 2 subjectAltName=DNS:localhost,DNS:*.service.test,IP:127.0.0.1
            sign expired middle -1 subjectAltName=DNS:localhost,IP:127.0.0.1
            openssl pkey -in leaf.key -aes128 -passout pass:secret -out locked.key
            openssl genpkey -algorithm ed25519 -out edwards.key
            """
        let made = try! co_run { try CoProcess.run(["sh", "-c", script], directory: folder.url) }
        precondition(made.status == 0, String(decoding: made.errors, as: UTF8.self))
        atexit { Certificates.folder.remove() }
        return folder
    }()

    static var root: URL { folder.file("root.pem") }

    static func identity(_ name: String = "good") throws -> TLSIdentity {
        try TLSIdentity(certificateChain: folder.file("\(name).pem"), privateKey: folder.file("leaf.key"))
    }

    /// Call it before a coroutine starts, so that none waits for another's lazy initialisation.
    static func prepare() async throws {
        _ = try await withWatchdog { folder.path }
    }
}

func withCertificates(_ body: @escaping @Sendable () throws -> Void) async throws {
    try await Certificates.prepare()
    try await inCoroutine(body)
}

func tcpPair() throws -> (client: TCPConnection, server: TCPConnection) {
    let listener = try TCPListener(host: "127.0.0.1", port: 0)
    return (try TCPConnection.connect(host: "127.0.0.1", port: listener.address.port), try listener.accept())
}

func tlsPair(
    over streams: (any CoStream, any CoStream)? = nil, identity: TLSIdentity? = nil
) throws -> (client: TLSConnection, server: TLSConnection) {
    let (near, far) = try streams ?? tcpPair()
    let identity = try identity ?? Certificates.identity()
    let server = co_async { try TLSConnection.server(over: far, identity: identity) }
    return (try .client(over: near, host: "localhost", trustedCertificates: Certificates.root), try server.await())
}

@discardableResult
func expectFailure<T>(
    _ kind: TLSError.Kind, saying words: String, sourceLocation: SourceLocation = #_sourceLocation,
    _ body: () throws -> T
) -> TLSError? {
    let error = #expect(throws: TLSError.self, sourceLocation: sourceLocation) { _ = try body() }
    #expect(error?.kind == kind, "\(String(describing: error))", sourceLocation: sourceLocation)
    #expect(error?.description.contains(words) == true, "\(String(describing: error))", sourceLocation: sourceLocation)
    return error
}

/// Bytes in which a lost or repeated block shows.
func patternedData(count: Int) -> Data {
    var data = Data((0..<4093).map { UInt8(truncatingIfNeeded: $0 &* 31 &+ $0 >> 8) })
    while data.count < count { data += data }
    return data.prefix(count)
}

/// A stream that passes on a number of the bytes that are written to it, and then misbehaves.
final class FaultyStream: CoStream {
    enum Fault {
        case cut
        case stall
        case damage
    }

    let inner: any CoStream
    let fault: Fault
    let left: Locked<Int>
    let withheld = Locked(Data())

    init(_ inner: any CoStream, _ fault: Fault, after count: Int) {
        (self.inner, self.fault, left) = (inner, fault, Locked(count))
    }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int { try inner.read(into: buffer) }
    func closeWrite() throws { try inner.closeWrite() }
    func close() { if fault != .stall { inner.close() } }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        let allowed = left.withLock { (left: inout Int) in
            defer { left -= bytes.count }
            return left
        }
        var data = Data(bytes)
        if fault == .damage {
            if data.indices.contains(allowed) { data[allowed] ^= 1 }
            return try inner.write(data)
        }
        if allowed > 0 { try inner.write(data.prefix(allowed)) }
        withheld.withLock { $0 += data.dropFirst(max(allowed, 0)) }
        if fault == .cut && allowed < data.count { try inner.closeWrite() }
    }
}
