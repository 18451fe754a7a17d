import CoCore
import Glibc

/// The name of a Unix socket: a path or, after `@`, a name in Linux's abstract namespace, which has no file.
struct UnixAddress {
    let path: String
    private var storage: sockaddr_un = sockaddr_un()
    private let length: socklen_t

    /// `action` words the error.
    init(_ path: String, action: String) throws {
        self.path = path
        let limit: Int = MemoryLayout.size(ofValue: storage.sun_path) - 1
        guard !path.isEmpty, !path.utf8.contains(0) else {
            throw SystemCallError("\(action) \(path.debugDescription)", code: EINVAL)
        }
        guard path.utf8.count <= limit else {
            throw SystemCallError(
                "\(action) \(path)", code: ENAMETOOLONG, reason: "the path is longer than \(limit) bytes")
        }
        length = socklen_t(MemoryLayout<sa_family_t>.size + path.utf8.count)
        storage.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &storage.sun_path) { $0.copyBytes(from: path.utf8) }
        if isAbstract { storage.sun_path.0 = 0 }
    }

    var isAbstract: Bool { path.utf8.first == UInt8(ascii: "@") }

    /// Never waits: a local connection is made or refused at once. It fails with `EAGAIN` if the queue is full.
    func connect() throws -> PolledDescriptor {
        try SystemSocket.open(family: AF_UNIX, action: "connect to \(path)") { call(Glibc.connect, on: $0) }
    }

    func listen() throws -> PolledDescriptor {
        try SystemSocket.open(family: AF_UNIX, action: "listen on \(path)") {
            call(bind, on: $0) && Glibc.listen($0, .max) == 0
        }
    }

    private func call(_ function: (Int32, UnsafePointer<sockaddr>?, socklen_t) -> Int32, on socket: Int32) -> Bool {
        withUnsafePointer(to: storage) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { function(socket, $0, length) == 0 }
        }
    }
}
