import Glibc

/// Bytes that have been written and not yet sent. Any number may append at once, while one at a time sends.
///
///     | sent | start … unsent … end | room |
final class WriteBuffer: @unchecked Sendable {  // `lock` guards `start`, `end` and `isSealed`.
    /// What a pipe holds, so that one write can fill it.
    static let usualCapacity: Int = 64 << 10

    private let storage: UnsafeMutableRawBufferPointer
    private let ownsStorage: Bool
    private let lock: SpinLock = SpinLock()
    @exclusivity(unchecked) private var start: Int = 0
    @exclusivity(unchecked) private var end: Int
    @exclusivity(unchecked) private var isSealed: Bool = false

    init() {
        (storage, ownsStorage, end) = (.allocate(byteCount: Self.usualCapacity, alignment: 1), true, 0)
    }

    /// A full buffer over the caller's memory, for a write that is too large to be worth copying.
    init(borrowing bytes: UnsafeRawBufferPointer) {
        (storage, ownsStorage, end) = (UnsafeMutableRawBufferPointer(mutating: bytes), false, bytes.count)
        isSealed = true
    }

    deinit {
        if ownsStorage { storage.deallocate() }
    }

    /// It stays valid until the next ``didSend(_:of:)``, whatever is appended meanwhile.
    var unsent: UnsafeRawBufferPointer { lock.withLock { UnsafeRawBufferPointer(rebasing: storage[start..<end]) } }

    /// Takes all of the bytes, or returns false and takes none.
    @inline(__always)
    func append(_ bytes: UnsafeRawBufferPointer) -> Bool {
        lock.withLock {
            guard bytes.count < storage.count &- end, !isSealed else { return false }
            if let source: UnsafeRawPointer = bytes.baseAddress {
                memcpy(storage.baseAddress.unsafelyUnwrapped + end, source, bytes.count)
            }
            end &+= bytes.count
            return true
        }
    }

    /// Records that `count` bytes of an ``unsent`` have gone, and returns whether that was all of them.
    func didSend(_ count: Int, of offered: UnsafeRawBufferPointer) -> Bool {
        lock.withLock {
            start += count
            guard count == offered.count else { return false }
            if ownsStorage {
                storage.copyMemory(from: UnsafeRawBufferPointer(rebasing: storage[start..<end]))
                (start, end) = (0, end - start)
            }
            return true
        }
    }

    /// Makes every later ``append(_:)`` fail.
    func seal() {
        lock.withLock { isSealed = true }
    }
}
