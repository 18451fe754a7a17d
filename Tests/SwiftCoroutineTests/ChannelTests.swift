import Foundation
import SwiftCoroutine
import TestSupport
import Testing

@Suite struct ChannelTests {
    @Test func eachBufferTypeKeepsWhatItShould() {
        let cases: [(CoChannel<Int>, CoChannel<Int>.BufferType, [Int])] = [
            (CoChannel(), .unlimited, [1, 2, 3]), (CoChannel(capacity: 2), .buffered(capacity: 2), [1, 2]),
            (CoChannel(capacity: 0), .none, []), (CoChannel(capacity: -1), .none, []),
            (CoChannel(bufferType: .conflated), .conflated, [3]),
        ]
        for (channel, bufferType, kept) in cases {
            let (receiver, sender) = channel.pair
            for number in 1...3 { sender.offer(number) }
            #expect(sender.bufferType == bufferType && receiver.count == kept.count)
            #expect(Array(receiver.makeIterator()) == kept && channel.isEmpty)
        }
    }

    @Test func closeKeepsTheBufferAndCompletesOnceDrained() throws {
        let channel = CoChannel<Int>()
        var log: [String] = []
        channel.whenComplete { log.append("complete") }
        channel.whenCanceled { log.append("canceled") }
        channel.offer(1)
        #expect(channel.close())
        #expect(!channel.close() && !channel.offer(2) && channel.isClosed && !channel.isCanceled && log.isEmpty)
        #expect(throws: CoChannelError.closed) { try channel.awaitSend(2) }
        #expect(try channel.awaitReceive() == 1)
        #expect(log == ["complete"])
        #expect(throws: CoChannelError.closed) { try channel.awaitReceive() }
        #expect(channel.receiveFuture().error as? CoChannelError == .closed)
    }

    @Test func cancelDiscardsTheBufferAndFailsWaiters() {
        let channel = CoChannel<Int>(capacity: 1)
        var log: [String] = []
        channel.sender.whenComplete { log.append("complete") }
        channel.receiver.whenCanceled { log.append("canceled") }
        channel.offer(1)
        let send = CoFuture { try channel.awaitSend(2) }
        channel.receiver.cancel()
        #expect(send.error as? CoChannelError == .canceled)
        #expect(channel.isCanceled && !channel.isClosed && !channel.close() && channel.poll() == nil)
        #expect(log == ["complete", "canceled"])
        #expect(throws: CoChannelError.canceled) { try channel.awaitReceive() }
    }

    @Test func canceledReceiversEatNothing() {
        let channel = CoChannel<Int>()
        let receivers = [CoFuture { try channel.awaitReceive() }, channel.receiveFuture().map { $0 }]
        for receiver in receivers { receiver.cancel() }
        channel.offer(1)
        #expect(receivers.map(\.isCanceled) == [true, true] && channel.poll() == 1)
    }

    @Test func elementThatRacesWithCancelIsEitherReceivedOrKept() async throws {
        try await withWatchdog {
            let channel = CoChannel<Int>()
            for number in 0..<2000 {
                let future = channel.receiveFuture()
                DispatchQueue.concurrentPerform(iterations: 2) { $0 == 0 ? _ = channel.offer(number) : future.cancel() }
                try #require([future.value, channel.poll()].compactMap { $0 } == [number])
            }
        }
    }

    @Test func sendThatThrewIsNotDelivered() {
        let channel = CoChannel<Int>(bufferType: .none)
        CoFuture { try channel.awaitSend(1) }.cancel()
        #expect(channel.poll() == nil)
        let send = CoFuture { try channel.awaitSend(2) }
        channel.close()
        #expect(send.error as? CoChannelError == .closed && channel.poll() == nil)
    }

    @Test func futuresAndCallbacksWaitInTurn() {
        let channel = CoChannel<Int>(bufferType: .none)
        let promise = CoPromise<Int>()
        channel.sendFuture(promise)
        channel.sendFuture(CoFuture(result: .success(1)))
        promise.success(2)
        #expect(Array(channel.makeIterator()) == [1, 2])

        var heard: [Result<Int, CoChannelError>] = []
        let first = channel.receiveFuture()
        for _ in 0..<2 { channel.whenReceive { heard.append($0) } }
        for number in 3...4 { channel.offer(number) }
        channel.close()
        #expect(first.value == 3 && heard == [.success(4), .failure(.closed)])
    }

    @Test func mappedReceiverSharesItsChannel() throws {
        let channel = CoChannel<Int>(capacity: 4)
        let texts = channel.map { $0 * 10 }.map(String.init)
        for number in 1...4 { channel.offer(number) }
        #expect(texts.count == 4 && texts.bufferType == .buffered(capacity: 4))
        #expect(try [texts.awaitReceive(), texts.poll(), texts.receiveFuture().value] == ["10", "20", "30"])
        #expect(Array(texts.makeIterator()) == ["40"])
        texts.cancel()
        #expect(channel.isCanceled)
    }

    @Test func nilIsAnElementLikeAnyOther() {
        let channel = CoChannel<Int?>()
        for _ in 0..<2 { channel.offer(nil) }
        #expect(channel.receiveFuture().value == .some(nil))
        #expect(Array(channel.makeIterator()) == [nil])
    }

    @Test(arguments: ["close", "cancel", "release"])
    func callbacksAreReleased(ending: String) {
        var channel: CoChannel<Int>? = CoChannel()
        let never = CoPromise<Int>()
        weak var captured: Token?
        do {
            let token = Token()
            captured = token
            channel?.whenComplete { _ = token }
            channel?.whenCanceled { _ = token }
            channel?.map { _ in token }.whenReceive { _ in }
            channel?.sendFuture(never)
        }
        let next = channel!.receiveFuture()
        #expect(captured != nil)
        switch ending {
        case "close": channel?.close()
        case "cancel": channel?.cancel()
        default: channel = nil
        }
        #expect(captured == nil)
        #expect(next.error as? CoChannelError == (ending == "close" ? .closed : .canceled))
        withExtendedLifetime((channel, never)) {}
    }
}
