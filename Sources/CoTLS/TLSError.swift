import COpenSSL
import Foundation

/// Why TLS failed. A failure of the stream underneath is thrown as it is.
public struct TLSError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// The sort of failure. It is a struct so that kinds can be added.
    public struct Kind: Sendable, Hashable, CustomStringConvertible {
        /// The name of the kind.
        public let description: String

        /// The peer's certificate does not lead to an authority that is trusted.
        public static let untrusted: Kind = Kind(description: "untrusted")
        /// The peer's certificate has expired, or is not valid yet.
        public static let expired: Kind = Kind(description: "expired")
        /// The peer's certificate is for another host.
        public static let wrongName: Kind = Kind(description: "wrongName")
        /// The peer ended the connection with an alert, as when it does not trust our certificate.
        public static let refused: Kind = Kind(description: "refused")
        /// The stream ended without TLS's own goodbye, so what came may not be all that was sent.
        public static let truncated: Kind = Kind(description: "truncated")
        /// The peer's bytes are not TLS or were damaged, or the two ends have no version, cipher or protocol in common.
        public static let protocolFailure: Kind = Kind(description: "protocolFailure")
        /// A file of certificates, a key, a host name or a protocol name that was passed in cannot be used.
        public static let badSetting: Kind = Kind(description: "badSetting")
    }

    /// The sort of failure.
    public let kind: Kind
    /// What was tried and why it failed.
    public let description: String

    /// The same as ``description``.
    public var errorDescription: String? { description }
}

extension TLSError {
    init(_ kind: Kind, _ action: String, _ reason: String) {
        self.init(kind: kind, description: "cannot \(action): \(reason)")
    }

    /// For a call on a connection. `verdict` is OpenSSL's on the peer's certificate.
    init(_ action: String, code: UInt, verdict: Int) {
        let reason: String = Self.reason(for: code)
        switch cotls_ssl_reason(code) {
        case SSL_R_CERTIFICATE_VERIFY_FAILED:
            let fault: String = String(cString: X509_verify_cert_error_string(verdict))
            switch Int32(verdict) {
            case X509_V_ERR_CERT_HAS_EXPIRED, X509_V_ERR_CERT_NOT_YET_VALID:
                self.init(.expired, action, "its \(fault)")
            case X509_V_ERR_HOSTNAME_MISMATCH, X509_V_ERR_IP_ADDRESS_MISMATCH:
                self.init(.wrongName, action, "its certificate is for another host (\(fault))")
            default:
                self.init(.untrusted, action, "its certificate is not trusted (\(fault))")
            }
        case SSL_R_WRONG_VERSION_NUMBER, SSL_R_HTTP_REQUEST, SSL_R_HTTPS_PROXY_REQUEST, SSL_R_UNKNOWN_PROTOCOL:
            self.init(.protocolFailure, action, "what it sent is not TLS (\(reason))")
        case SSL_R_UNSUPPORTED_PROTOCOL, SSL_R_VERSION_TOO_LOW:
            self.init(.protocolFailure, action, "its version of TLS is too old (\(reason))")
        case SSL_AD_REASON_OFFSET...:
            self.init(.refused, action, "it refused (\(reason))")
        default:
            self.init(.protocolFailure, action, reason)
        }
    }

    /// OpenSSL's words for one of its error codes.
    static func reason(for code: UInt) -> String {
        if case let number:Int32 = cotls_system_error(code), number != 0 { return String(cString: strerror(number)) }
        return ERR_reason_error_string(code).map { String(cString: $0) } ?? "OpenSSL error \(String(code, radix: 16))"
    }
}
