import COpenSSL
import CoKitLinux
import Foundation

/// What a server proves itself with. Make one and use it for every connection.
public struct TLSIdentity: Sendable {
    let context: Context

    /// Reads two PEM files, which may be the same. Any code may call it, and a coroutine waits while they are read.
    ///
    /// - Parameters:
    ///   - certificateChain: The server's certificate, followed by those of any intermediate authorities.
    ///   - privateKey: Its key, with no passphrase.
    /// - Throws: ``TLSError``, which names the file, if one cannot be read or the two do not belong together.
    public init(certificateChain: URL, privateKey: URL) throws {
        context = try Context.readingFiles {
            let context: Context = try Context(TLS_server_method())
            try Self.loadKey(privateKey, into: context)
            // In this order OpenSSL drops a key that does not fit, whatever its type, and one check finds that.
            try context.load("a certificate chain", from: certificateChain) {
                SSL_CTX_use_certificate_chain_file($0, $1)
            }
            guard SSL_CTX_check_private_key(context.raw) == 1 else {
                cotls_clear_errors()
                throw TLSError(
                    .badSetting, "use the private key in \(privateKey.path)",
                    "it does not match the first certificate in \(certificateChain.path)")
            }
            ProtocolList.letSessionsChoose(in: context)
            return context
        }
    }

    /// Left to itself, OpenSSL would ask for a passphrase at the terminal.
    private static func loadKey(_ file: URL, into context: Context) throws {
        var wasAsked: Bool = false
        SSL_CTX_set_default_passwd_cb(context.raw) { (_, _, _, wasAsked: UnsafeMutableRawPointer?) -> Int32 in
            wasAsked?.storeBytes(of: true, as: Bool.self)
            return -1
        }
        do {
            try withUnsafeMutablePointer(to: &wasAsked) { (flag: UnsafeMutablePointer<Bool>) in
                SSL_CTX_set_default_passwd_cb_userdata(context.raw, flag)
                defer { SSL_CTX_set_default_passwd_cb_userdata(context.raw, nil) }
                try context.load("a private key", from: file) { SSL_CTX_use_PrivateKey_file($0, $1, SSL_FILETYPE_PEM) }
            }
        } catch  where wasAsked {
            throw TLSError(.badSetting, "load a private key from \(file.path)", "it is encrypted with a passphrase")
        }
    }
}
