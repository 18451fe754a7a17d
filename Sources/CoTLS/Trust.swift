import COpenSSL
import CoKitLinux
import Foundation

/// The clients' contexts, one for each set of trusted certificates. Reading the system's takes far longer than a
/// handshake, so they are kept until their file changes.
enum Trust {
    /// A program that names ever new files must not grow without end.
    private static let mostKept: Int = 32

    private struct Key: Hashable {
        /// Nil for the system's certificates.
        let file: URL?
        /// The file and the folder that those are in, or else the one file.
        let paths: [String]
        /// The identity, size and time of change of the first path.
        let version: [Int]

        init(_ file: URL?) throws {
            self.file = file
            paths = try file.map { [try $0.checkedPath()] } ?? Trust.systemPaths
            var status: stat = stat()
            stat(paths[0], &status)
            version = [
                Int(truncatingIfNeeded: status.st_ino), status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
            ]
        }
    }

    private static let kept: Guarded<[Key: Context]> = Guarded([:])
    /// So that a crowd of first connections reads the file once.
    private static let loading: CoSemaphore = CoSemaphore(1)

    private static var systemPaths: [String] {
        [
            (X509_get_default_cert_file_env(), X509_get_default_cert_file()),
            (X509_get_default_cert_dir_env(), X509_get_default_cert_dir()),
        ].map { (variable: UnsafePointer<CChar>, usual: UnsafePointer<CChar>) in
            String(cString: UnsafePointer(getenv(variable)) ?? usual)
        }
    }

    static func context(trusting file: URL?) throws -> Context {
        let key: Key = try Key(file)
        let findOrLoad: () throws -> Context = {
            try kept.withLock { $0[key] } ?? Context.readingFiles { try load(key) }
        }
        let needsTurn: Bool = kept.withLock { $0[key] == nil } && Exploration.host == nil && Coroutine.current != nil
        return try needsTurn ? loading.withPermit(findOrLoad) : findOrLoad()
    }

    private static func load(_ key: Key) throws -> Context {
        let context: Context = try Context(TLS_client_method())
        SSL_CTX_set_verify(context.raw, SSL_VERIFY_PEER, nil)
        // Any certificate in the file is trusted, and not only one that signed itself.
        X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.raw), UInt(X509_V_FLAG_PARTIAL_CHAIN))
        X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context.raw), UInt32(X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS))
        if let file: URL = key.file {
            try context.load("trusted certificates", from: file) { SSL_CTX_load_verify_file($0, $1) }
        } else {
            SSL_CTX_set_default_verify_paths(context.raw)  // With none to be found, nobody is trusted.
            cotls_clear_errors()
        }
        kept.withLock {
            if $0.count >= mostKept { $0.removeAll() }
            $0[key] = context
        }
        return context
    }
}
