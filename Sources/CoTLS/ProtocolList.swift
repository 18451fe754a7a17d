import COpenSSL

/// The application protocols that one end offers by ALPN, best first, each after a byte that gives its length.
final class ProtocolList {
    let bytes: [UInt8]

    /// Nil if there are none.
    init?(_ names: [String]) throws {
        guard !names.isEmpty else { return nil }
        if let name: String = names.first(where: { !(1...255).contains($0.utf8.count) }) {
            throw TLSError(.badSetting, "offer the protocol \(name.debugDescription)", "a name has 1 to 255 bytes")
        }
        bytes = names.flatMap { [UInt8($0.utf8.count)] + $0.utf8 }
    }

    /// A server's context is shared, so its callback finds the list through the connection. It must outlive that.
    func attach(toServer ssl: OpaquePointer) {
        SSL_set_ex_data(ssl, 0, Unmanaged.passUnretained(self).toOpaque())
    }

    static func letSessionsChoose(in context: Context) {
        let choose: SSL_CTX_alpn_select_cb_func = { ssl, chosen, length, offered, offeredCount, _ in
            guard let list: UnsafeMutableRawPointer = SSL_get_ex_data(ssl, 0), let offered else {
                return SSL_TLSEXT_ERR_NOACK
            }
            let ours: [UInt8] = Unmanaged<ProtocolList>.fromOpaque(list).takeUnretainedValue().bytes
            var match: UnsafeMutablePointer<UInt8>?
            // The match points into `ours`, whose storage the list keeps.
            let outcome: Int32 = SSL_select_next_proto(&match, length, ours, UInt32(ours.count), offered, offeredCount)
            chosen?.pointee = UnsafePointer(match)
            return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL
        }
        SSL_CTX_set_alpn_select_cb(context.raw, choose, nil)
    }
}
