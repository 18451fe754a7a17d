import CoKitLinux
import Foundation

/// TLS 1.2 or later over any stream. It closes when it is released.
///
/// A client always verifies the server's certificate and host name. One coroutine may read while another writes, on any
/// schedulers. Bound a call with `co_timeout`, the handshake too. Failures are ``TLSError`` or the stream's own; after
/// ``close()`` every call throws `CoError.closed`.
public final class TLSConnection: CoStream {
    /// The application protocol that both ends agreed on, or nil if either offered none.
    public let negotiatedProtocol: String?

    private let session: Session
    private let lazyReader: LazyReader = LazyReader()

    private init(_ engine: Engine, over stream: any CoStream) throws {
        session = Session(engine, over: stream)
        negotiatedProtocol = try session.handshake()
    }

    /// Connects by TCP and shakes hands. Call it in a coroutine. Cancelling closes the connection.
    ///
    /// The other parameters are those of ``client(over:host:trustedCertificates:protocols:)``.
    public static func connect(
        host: String, port: UInt16, trustedCertificates: URL? = nil, protocols: [String] = []
    ) throws -> TLSConnection {
        try co_checkCancellation()
        let engine: Engine = try Engine(Trust.context(trusting: trustedCertificates), host: host, protocols: protocols)
        return try TLSConnection(engine, over: TCPConnection.connect(host: host, port: port))
    }

    /// Shakes hands as the client. Call it in a coroutine. A handshake that fails or is cancelled closes the stream.
    ///
    /// - Parameters:
    ///   - stream: What carries the connection, which owns it from now on.
    ///   - host: The name or address that the server's certificate must be for.
    ///   - trustedCertificates: A PEM file of the only certificates to trust. By default the system's are, or those
    ///     that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    ///   - protocols: Application protocols to offer by ALPN, such as `h2`.
    public static func client(
        over stream: any CoStream, host: String, trustedCertificates: URL? = nil, protocols: [String] = []
    ) throws -> TLSConnection {
        try co_checkCancellation()
        let engine: Engine = try Engine(Trust.context(trusting: trustedCertificates), host: host, protocols: protocols)
        return try TLSConnection(engine, over: stream)
    }

    /// Shakes hands as the server. Call it in a coroutine. A handshake that fails or is cancelled closes the stream.
    ///
    /// - Parameters:
    ///   - stream: What carries the connection, which owns it from now on.
    ///   - identity: The server's certificate and key.
    ///   - protocols: Application protocols to accept by ALPN, best first. A client that offers only others is refused.
    public static func server(
        over stream: any CoStream, identity: TLSIdentity, protocols: [String] = []
    ) throws -> TLSConnection {
        try co_checkCancellation()
        return try TLSConnection(Engine(identity.context, host: nil, protocols: protocols), over: stream)
    }

    /// Reads lines and exact counts. It is the same reader each time, and the connection's own reads take what it
    /// holds first, so the two can be mixed. The connection stays open while either is in use.
    public var reader: CoReader { lazyReader.get(source: session.read) }

    /// Waits for bytes and copies as many as have come, and fit, into `buffer`. A cancelled call has lost nothing.
    ///
    /// - Returns: The number of bytes, or 0 when the peer has said goodbye or `buffer` is empty.
    /// - Throws: ``TLSError`` of the kind ``TLSError/Kind/truncated`` if the stream ends with no goodbye.
    public func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        guard let reader: CoReader = lazyReader.ifMade else { return try session.read(into: buffer) }
        try session.checkOpen()
        return try reader.read(into: buffer)
    }

    /// Writes all of `bytes`, waiting whenever the peer is behind.
    ///
    /// A call that is cancelled while it waits may have sent the first part. Later writes then throw `CoError.closed`,
    /// and closing sends no goodbye, so the peer learns that it has not had everything.
    public func write(_ bytes: UnsafeRawBufferPointer) throws {
        try session.write(bytes)
    }

    /// Sends TLS's goodbye, and waits if the peer is behind. Reading goes on.
    public func closeWrite() throws {
        try session.closeWrite()
    }

    /// Sends the goodbye, closes the stream, and wakes whoever waits with `CoError.closed`. Any thread may call it.
    ///
    /// It never waits. If the peer is behind, a child coroutine goes on trying for up to five seconds.
    public func close() {
        session.close()
    }
}
