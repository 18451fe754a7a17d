import CoCore
import Foundation
import TestSupport
import Testing

extension Contract {
    /// `co_wait`.
    @Suite struct Descriptors {
        @Test func readerWaitsForDataEachTime() async {
            await inRealTime {
                try withSocketPair { near, far in
                    for _ in 0..<3 {
                        let reader = begin { try co_wait(readable: near) }
                        try co_delay(soon)
                        check(reader.isWaiting)
                        writeByte(to: far)
                        try reader.finish()
                        // Unread data is still there for the next wait.
                        try co_wait(readable: near)
                        checkEqual(empty(near), 1)
                    }
                }
            }
        }

        @Test func readerAndWriterShareADescriptor() async {
            await inRealTime {
                try withSocketPair { near, far in
                    fill(near)
                    let (reader, writer) = (
                        begin { try co_wait(readable: near) }, begin { try co_wait(writable: near) }
                    )
                    writeByte(to: far)
                    try reader.finish()
                    check(writer.isWaiting)
                    empty(far)
                    try writer.finish()
                }
            }
        }

        @Test func cancellingOneReaderLeavesTheOthersWaiting() async {
            await inRealTime {
                try withSocketPair { near, far in
                    let readers = (0..<3).map { _ in begin { try co_wait(readable: near) } }
                    readers[0].cancel()
                    checkCancelled { try readers[0].finish() }
                    checkThrows(CoError.timedOut) { try co_timeout(soon) { try co_wait(readable: near) } }
                    writeByte(to: far)
                    for reader in readers.dropFirst() { try reader.finish() }
                }
            }
        }

        @Test func hangUpWakesAReader() async {
            await inRealTime {
                try withSocketPair { near, far in
                    let reader = begin { try co_wait(readable: near) }
                    shutdown(far, Int32(SHUT_RDWR))
                    try reader.finish()
                }
            }
        }

        @Test func reusedNumberNeverGetsAnOldEvent() async {
            await inRealTime {
                try withSocketPair { number, oldFar in
                    try withSocketPair { newNear, newFar in
                        let original = dup(number)
                        defer { close(original) }
                        try? co_timeout(soon) { try co_wait(readable: number) }
                        checkEqual(dup2(newNear, number), number)
                        let reader = begin { try co_wait(readable: number) }
                        writeByte(to: oldFar)
                        try co_delay(.milliseconds(3))
                        check(reader.isWaiting)
                        writeByte(to: newFar)
                        try reader.finish()
                    }
                }
            }
        }

        @Test func regularFileIsAlwaysReadyAndABadDescriptorIsRefused() async {
            await inRealTime {
                let file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC)
                defer { close(file) }
                try co_wait(readable: file)
                for bad in [-1, Int32.max] { checkThrows(CoError.misuse) { try co_wait(readable: bad) } }
            }
        }
    }
}
