import CCurl
import Foundation

/// What all the requests of one client have in common.
struct HTTPSettings: Sendable {
    let userAgent: String
    let proxy: String?
    /// The PEM file of trusted authorities, or nil to leave the choice to libcurl.
    let certificateFile: String?
    var unixSocket: String?

    init(userAgent: String, trustedCertificates: URL?, proxy: URL?) {
        self.userAgent = userAgent
        self.proxy = proxy?.absoluteString
        certificateFile = trustedCertificates?.path ?? Self.defaultCertificateFile()
    }

    private static func defaultCertificateFile() -> String? {
        if let chosen: String = ProcessInfo.processInfo.environment["SSL_CERT_FILE"], !chosen.isEmpty { return chosen }
        return curl_version_info(CURLVERSION_SEVENTH).pointee.cainfo.map { String(cString: $0) }
    }
}
