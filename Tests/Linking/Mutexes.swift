// Built as each kind of executable and as a plugin, since each finds libc's `syscall` in its own way.
import CoCore
import Glibc
import Synchronization

/// Unlocks on another thread than the one that locked, which is what a stale thread id looks like to the kernel. Then
/// contends for the lock from coroutines that move.
@_cdecl("count_under_a_mutex")
public func countUnderAMutex() -> Int32 {
    let count = Mutex<Int32>(0)
    let handedOver = Mutex(())
    try? co_run {
        handedOver._unsafeLock()
        try co_async(on: CoPool(threads: 1)) { @Sendable in handedOver._unsafeUnlock() }.await()
        _ = try (0..<8).co_map(on: CoPool.balanced(threads: 3)) { _ in
            for turn in 0..<10_000 {
                if count.withLockIfAvailable({ $0 += 1 }) == nil { count.withLock { $0 += 1 } }
                if turn % 2000 == 0 { count.withLock { _ in _ = usleep(3000) } }
                if turn % 20 == 0 { try co_pause() }
            }
        }
    }
    return count.withLock { $0 }
}

#if !PLUGIN
    @main enum Main {
        static func main() { precondition(countUnderAMutex() == 80_000) }
    }
#endif
