import COpenSSL
import CoKitLinux
import Foundation

/// An `SSL_CTX`: the certificates and settings that connections are made from. OpenSSL lets threads share one that is no
/// longer being changed.
final class Context: @unchecked Sendable {
    let raw: OpaquePointer

    init(_ method: OpaquePointer?) throws {
        guard let raw: OpaquePointer = cotls_make_context(method) else {
            throw TLSError(.badSetting, "set up TLS", TLSError.reason(for: cotls_take_error()))
        }
        self.raw = raw
    }

    deinit {
        SSL_CTX_free(raw)
    }

    /// Gives a PEM file to `call`, which returns 1 on success and must not suspend. `what` is what the file holds.
    func load(_ what: String, from file: URL, by call: (OpaquePointer, String) -> Int32) throws {
        let path: String = try file.checkedPath()
        cotls_clear_errors()
        let result: Int32 = call(raw, path)
        let code: UInt = cotls_take_error()
        guard result != 1 else { return }
        let reason: String = TLSError.reason(for: code)
        throw TLSError(
            .badSetting, "load \(what) from \(path)",
            cotls_system_error(code) != 0 ? reason : "it is not in PEM form, or cannot be used (\(reason))")
    }

    /// Runs `work`, which reads files, on another thread if the caller is a coroutine. An exploration stays on its own
    /// thread, or a run that fills a cache would take other steps than the runs after it.
    static func readingFiles(_ work: @escaping @Sendable () throws -> Context) throws -> Context {
        guard Coroutine.current != nil, Exploration.host == nil else { return try work() }
        return try co_blocking(abandoning: true) { try work() }.await()
    }
}
