import COpenSSL
import CoKitLinux
import Foundation

/// One connection's OpenSSL state. It does no I/O and never waits, and its owner keeps two calls from overlapping.
///
/// OpenSSL reads and writes one half of a BIO pair. The stream's bytes go straight into and out of the other half's
/// buffers, with no copy between.
///
///     plain bytes ⇄ SSL ⇄ [ incoming, outgoing ] ⇄ the stream
final class Engine {
    /// How much is encrypted for one write to the stream: four full records.
    static let batchSize: Int = 64 << 10
    /// For a batch and its headers. Pages that are never used cost nothing.
    private static let bufferSize: Int = batchSize + 2048

    enum Step {
        /// The count of bytes is 0 for a read at the end.
        case done(Int)
        case needsInput
        case needsRoom

        var isDone: Bool { if case .done = self { true } else { false } }
    }

    /// Whom errors name.
    private let peer: String
    private let ssl: OpaquePointer
    private let wire: OpaquePointer
    private let protocols: ProtocolList?
    /// After one, OpenSSL's manual allows no further call.
    private var failure: TLSError?
    private var hasSaidGoodbye: Bool = false

    /// A client names its `host`, and a server has none.
    init(_ context: Context, host: String?, protocols names: [String]) throws {
        protocols = try ProtocolList(names)
        var (inner, outer): (OpaquePointer?, OpaquePointer?) = (nil, nil)
        let made: OpaquePointer? = SSL_new(context.raw)
        guard let made, BIO_new_bio_pair(&inner, Self.bufferSize, &outer, Self.bufferSize) == 1, let outer else {
            SSL_free(made)
            throw CoError.outOfResources.because(TLSError.reason(for: cotls_take_error()))
        }
        (ssl, wire, peer) = (made, outer, host ?? "the client")
        SSL_set_bio(ssl, inner, inner)
        // Signatures vary in length by a byte or two, and an exploration must see the same sizes at each replay.
        if Exploration.host != nil { SSL_set_block_padding(ssl, 256) }
        if let host {
            try becomeClient(of: host)
        } else {
            SSL_set_accept_state(ssl)
            protocols?.attach(toServer: ssl)
        }
    }

    deinit {
        SSL_free(ssl)
        BIO_free(wire)
    }

    var negotiatedProtocol: String? {
        var (name, length): (UnsafePointer<UInt8>?, UInt32) = (nil, 0)
        SSL_get0_alpn_selected(ssl, &name, &length)
        return length == 0 ? nil : String(decoding: UnsafeBufferPointer(start: name, count: Int(length)), as: UTF8.self)
    }

    func handshake() throws -> Step {
        let step: Step = try perform("finish the TLS handshake with") { cotls_handshake(ssl) }
        // A goodbye in the middle of it is no success.
        if step.isDone && SSL_is_init_finished(ssl) != 1 { throw truncation }
        return step
    }

    /// Takes as many records as have come and fit. An error behind the first is kept for the next call.
    func read(into room: UnsafeMutableRawBufferPointer) throws -> Step {
        let first: Step = try readRecord(into: room)
        guard case .done(var total) = first, total > 0 else { return first }
        while total < room.count, BIO_ctrl_pending(SSL_get_rbio(ssl)) > 0,
            case .done(let count) = try? readRecord(into: UnsafeMutableRawBufferPointer(rebasing: room[total...])),
            count > 0
        {
            total += count
        }
        return .done(total)
    }

    /// Until it is done, it must be repeated with the same bytes.
    func write(_ bytes: UnsafeRawBufferPointer) throws -> Step {
        guard !hasSaidGoodbye else { throw CoError.closed.because("writing to \(peer) has been finished") }
        if bytes.isEmpty { return .done(0) }
        let step: Step = try perform("write to") { cotls_write(ssl, bytes.baseAddress, bytes.count) }
        if case .done(0) = step { throw CoError.closed.because("\(peer) has closed the connection") }
        return step
    }

    /// Only the first does anything. OpenSSL would take a second as the wish to read the peer's.
    func sayGoodbye() throws -> Step {
        if hasSaidGoodbye { return .done(0) }
        let step: Step = try perform("finish writing to") { cotls_say_goodbye(ssl) }
        hasSaidGoodbye = step.isDone
        return step
    }

    /// The error for a stream that has ended while more input is needed.
    var truncation: TLSError {
        SSL_is_init_finished(ssl) == 1
            ? TLSError(.truncated, "read from \(peer)", "it closed the connection without TLS's close_notify")
            : TLSError(.truncated, "finish the TLS handshake with \(peer)", "it closed the connection")
    }

    /// Where the stream's next bytes go, or nil if some are still unused. With none there, no other call moves it.
    func roomForInput() -> UnsafeMutableRawBufferPointer? {
        guard BIO_ctrl_wpending(wire) == 0 else { return nil }
        var start: UnsafeMutablePointer<CChar>?
        let count: Int32 = BIO_nwrite0(wire, &start)
        return UnsafeMutableRawBufferPointer(start: start, count: Int(count))
    }

    func didReceive(_ count: Int) {
        var start: UnsafeMutablePointer<CChar>?
        BIO_nwrite(wire, &start, Int32(count))
    }

    /// The next bytes for the stream. They stay where they are until ``didSend(_:)``, whatever is added behind them.
    func output() -> UnsafeRawBufferPointer {
        var start: UnsafeMutablePointer<CChar>?
        let count: Int32 = BIO_ctrl_pending(wire) > 0 ? BIO_nread0(wire, &start) : 0
        return UnsafeRawBufferPointer(start: start, count: Int(count))
    }

    func didSend(_ count: Int) {
        var start: UnsafeMutablePointer<CChar>?
        if count > 0 { BIO_nread(wire, &start, Int32(count)) }
    }

    private func readRecord(into room: UnsafeMutableRawBufferPointer) throws -> Step {
        try perform("read from") { cotls_read(ssl, room.baseAddress, room.count) }
    }

    private func perform(_ action: StaticString, _ call: () -> cotls_outcome) throws -> Step {
        if let failure { throw failure }
        let outcome: cotls_outcome = call()
        switch outcome.status {
        case SSL_ERROR_NONE, SSL_ERROR_ZERO_RETURN: return .done(outcome.count)
        case SSL_ERROR_WANT_READ: return .needsInput
        case SSL_ERROR_WANT_WRITE: return .needsRoom
        default:
            let error: TLSError = TLSError(
                "\(action) \(peer)", code: outcome.error, verdict: SSL_get_verify_result(ssl))
            failure = error
            throw error
        }
    }

    private func becomeClient(of host: String) throws {
        defer { cotls_clear_errors() }
        SSL_set_connect_state(ssl)
        // A certificate has neither the final dot of an absolute name, nor the zone of an IPv6 address.
        let name: String =
            host.contains(":")
            ? String(host.prefix { $0 != "%" }) : host.hasSuffix(".") ? String(host.dropLast()) : host
        // OpenSSL would check nothing for an empty name, accept any subdomain after a dot, and stop at a NUL.
        let isUsable: Bool = !name.isEmpty && name.utf8.first != UInt8(ascii: ".") && !name.utf8.contains(0)
        // An address is not sent as the server's name: RFC 6066 forbids that.
        guard isUsable,
            X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name) == 1
                || (SSL_set1_host(ssl, name) == 1 && cotls_set_server_name(ssl, name) == 1)
        else { throw TLSError(.badSetting, "verify \(host.debugDescription)", "it is not a host name or an address") }
        // Unlike the others, this call returns 0 for success.
        if let protocols, SSL_set_alpn_protos(ssl, protocols.bytes, UInt32(protocols.bytes.count)) != 0 {
            throw TLSError(.badSetting, "offer the protocols", TLSError.reason(for: cotls_take_error()))
        }
    }
}
