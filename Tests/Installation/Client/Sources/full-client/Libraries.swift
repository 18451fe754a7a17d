import CoNonblocking
import CoTLS
import Foundation

/// A plain `read` that only returns if it has let the writer run on the same thread.
func readWithoutBlocking() throws -> UInt8 {
    try co_run {
        var ends: [Int32] = [0, 0]
        pipe(&ends)
        co_launch { [far = ends[1]] in _ = write(far, [7] as [UInt8], 1) }
        var byte: UInt8 = 0
        _ = try co_nonblocking { read(ends[0], &byte, 1) }
        return byte
    }
}

/// Whether OpenSSL is linked, and refuses a file that is no certificate.
func refusesAsAnIdentity(_ file: URL) -> Bool {
    (try? TLSIdentity(certificateChain: file, privateKey: file)) == nil
}
