// What only a process of its own, with CoKitLinux alone, can show.
import CoKitLinux
import Foundation

/// Handlers run newest first, so this one comes after any that the request has OpenSSL add.
func probeOpenSSLAtExit() {
    atexit {
        typealias Start = @convention(c) (UInt64, UnsafeRawPointer?) -> Int32
        let start = dlsym(nil, "OPENSSL_init_crypto").map { unsafeBitCast($0, to: Start.self) }
        print(start?(0, nil) == 0 ? "cleaned up" : "usable")
    }
    _ = try? HTTPClient(unixSocket: "/dev/null/none").co_get(URL(string: "http://localhost/")!).await()
}

try co_run(CommandLine.arguments.last == "exit" ? probeOpenSSLAtExit : probeBlockedSignal)
