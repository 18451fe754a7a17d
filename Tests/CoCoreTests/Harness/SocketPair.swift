import Foundation

/// Two connected, non-blocking sockets that are closed when `body` ends.
func withSocketPair(_ body: (_ near: Int32, _ far: Int32) throws -> Void) throws {
    var ends: [Int32] = [0, 0]
    let type = Int32(SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
    guard socketpair(AF_UNIX, type, 0, &ends) == 0 else { throw POSIXError(.EMFILE) }
    defer { for end in ends { close(end) } }
    try body(ends[0], ends[1])
}

func writeByte(to descriptor: Int32) {
    checkEqual(write(descriptor, "x", 1), 1)
}

func fill(_ descriptor: Int32) {
    let block = [UInt8](repeating: 0, count: 1 << 16)
    while write(descriptor, block, block.count) > 0 {}
}

/// Returns how many bytes there were.
@discardableResult func empty(_ descriptor: Int32) -> Int {
    var block = [UInt8](repeating: 0, count: 1 << 16)
    var total = 0
    while case let count = read(descriptor, &block, 1 << 16), count > 0 { total += count }
    return total
}
