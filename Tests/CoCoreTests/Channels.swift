import CoCore
import TestSupport
import Testing

extension Contract {
    @Suite struct Channels {
        @Test func senderWaitsOnceTheCapacityIsUsed() async {
            await withEachWaiter { waiter in
                for capacity in [0, 1, 3] {
                    let channel = Chan<Int>(capacity: capacity)
                    for element in 0..<capacity { try channel.send(element) }
                    check(!channel.trySend(-1))
                    let sender = waiter.send(capacity, to: channel)
                    try letOthersRun()
                    check(sender.isWaiting)
                    checkEqual(channel.count, capacity)
                    checkEqual(try channel.receive(), 0)
                    try sender.finish()
                    checkEqual(drain(channel), Array((0...capacity).dropFirst()))
                }
            }
        }

        @Test func unboundedKeepsOrderWhileItGrowsAndWraps() async {
            await outside {
                let channel = Chan<String>(.unbounded)
                var received: [String] = []
                for number in 0..<3000 {
                    try channel.send("a string too long to be stored inline \(number)")
                    if number % 3 == 0 { received.append(try channel.receive()) }
                }
                checkEqual(channel.count, 2000)
                check(received + drain(channel) == (0..<3000).map { "a string too long to be stored inline \($0)" })
            }
        }

        @Test func latestKeepsOnlyTheNewest() async {
            await withEachWaiter { waiter in
                let channel = Chan<Int>(.latest)
                let receiver = waiter.receive(from: channel)
                for element in 1...4 { try channel.send(element) }
                checkEqual(try receiver.finish(), 1)
                checkEqual(drain(channel), [4])
            }
        }

        @Test func elementsOfAnySizeAndAlignmentArriveIntact() async {
            @Sendable func roundTrip<T: Sendable>(_ element: T) throws -> [T] {
                try [0, 2].flatMap { capacity in
                    let channel = Chan<T>(capacity: capacity)
                    co_launch { for _ in 0..<3 { try channel.send(element) } }
                    return try channel.receive(count: 3)
                }
            }
            await everywhere {
                checkEqual(try roundTrip(()).count, 6)
                checkEqual(try roundTrip(UInt8(7)), Array(repeating: 7, count: 6))
                checkEqual(try roundTrip(Int?.none), Array(repeating: nil, count: 6))
                let wide = SIMD64<Int64>(0..<64)
                checkEqual(try roundTrip(wide), Array(repeating: wide, count: 6))
            }
        }

        @Test func newcomerDoesNotOvertakeABlockedSender() async {
            await withEachWaiter { waiter in
                let channel = Chan<Int>(capacity: 1)
                try channel.send(1)
                let blocked = waiter.send(2, to: channel)
                checkEqual(channel.tryReceive(), 1)
                check(!channel.trySend(3))
                checkEqual(try channel.receive(), 2)
                try blocked.finish()
            }
        }

        @Test func newcomerDoesNotOvertakeABlockedReceiver() async {
            await withEachWaiter { waiter in
                let channel = Chan<Int>(capacity: 1)
                let blocked = waiter.receive(from: channel)
                check(channel.trySend(1))
                checkEqual(channel.tryReceive(), nil)
                checkEqual(try blocked.finish(), 1)
            }
        }

        @Test func cancellingOneReceiverLeavesTheOthersWaiting() async {
            await withEachWaiter { waiter in
                let channel = Chan<Int>()
                let receivers = (0..<3).map { _ in waiter.receive(from: channel) }
                receivers[1].cancel()
                check(channel.trySend(1) && channel.trySend(2) && !channel.trySend(3))
                checkCancelled { try receivers[1].finish() }
                checkEqual([try receivers[0].finish(), try receivers[2].finish()], [1, 2])
            }
        }

        @Test func cancellingOneSenderLeavesTheOthersWaiting() async {
            await withEachWaiter { waiter in
                let channel = Chan<Int>()
                let senders = (0..<3).map { waiter.send($0, to: channel) }
                senders[1].cancel()
                checkEqual(drain(channel), [0, 2])
                checkCancelled { try senders[1].finish() }
                for index in [0, 2] { try senders[index].finish() }
            }
        }

        @Test func closeWakesEveryWaiter() async {
            await withEachWaiter { waiter in
                let (empty, full) = (Chan<Int>(), Chan<Int>(capacity: 1))
                try full.send(0)
                let receivers = (0..<3).map { _ in waiter.receive(from: empty) }
                let senders = (1...3).map { waiter.send($0, to: full) }
                empty.close()
                full.close()
                for receiver in receivers { checkThrows(CoError.closed) { try receiver.finish() } }
                for sender in senders { checkThrows(CoError.closed) { try sender.finish() } }
                checkEqual(drain(full), [0])
            }
        }

        @Test func bufferedElementsOutliveClose() async {
            await withEachWaiter { waiter in
                let stocked = channel(holding: [1, 2])
                check(!stocked.isClosed)
                stocked.close()
                stocked.close()
                check(stocked.isClosed && !stocked.trySend(3))
                checkThrows(CoError.closed) { try waiter.send(3, to: stocked).finish() }
                for element in [1, 2] { checkEqual(try waiter.receive(from: stocked).finish(), element) }
                checkThrows(CoError.closed) { try waiter.receive(from: stocked).finish() }
            }
        }

        @Test func cancelClosesAndDropsTheBuffer() async {
            await everywhere {
                for closedFirst in [false, true] {
                    let stocked = channel(holding: [1, 2])
                    if closedFirst { stocked.close() }
                    stocked.cancel()
                    check(stocked.isClosed && stocked.count == 0)
                    checkThrows(CoError.closed) { try stocked.receive() }
                }
            }
        }

        @Test func elementThatMissesItsReaderIsReleasedOnce() async {
            await everywhere {
                let released = Log([])
                @Sendable func element(_ name: String) -> Sentinel { Sentinel { released.append(name) } }
                let (latest, rendezvous) = (Chan<Sentinel>(.latest), Chan<Sentinel>())
                latest.trySend(element("replaced"))
                latest.trySend(element("dropped"))
                latest.cancel()
                try? latest.send(element("closed"))
                rendezvous.trySend(element("refused"))
                try? co_timeout(soon) { try rendezvous.send(element("timed out")) }
                try co_select(rendezvous.onSend(element("not chosen")) {}, .otherwise {})
                Chan<Sentinel>(capacity: 1).trySend(element("freed"))
                let expected = ["closed", "dropped", "freed", "not chosen", "refused", "replaced", "timed out"]
                checkEqual(released.value.sorted(), expected)
            }
        }

        @Test func elementsDeinitMayUseTheChannel() async {
            await everywhere {
                let (channel, counts) = (Chan<Sentinel>(.latest), Locked<[Int]>([]))
                for _ in 0..<2 { try channel.send(Sentinel { counts.append(channel.count) }) }
                channel.cancel()
                checkEqual(counts.value, [1, 0])
            }
        }

        @Test func receiveAllWaitsForOneThenTakesAllThatAreThere() async {
            await everywhere {
                let stocked = channel(holding: [1, 2, 3])
                checkEqual(try stocked.receiveAll(), [1, 2, 3])
                let receiver = begin { try stocked.receiveAll() }
                check(receiver.isWaiting)
                try stocked.send(4)
                checkEqual(try receiver.finish(), [4])
                stocked.close()
                checkThrows(CoError.closed) { try stocked.receiveAll() }
            }
        }

        @Test func receiveCountWaitsForAllUnlessClosedMidway() async {
            await everywhere {
                let channel = Chan<Int>()
                co_launch {
                    for element in 1...5 { try channel.send(element) }
                    channel.close()
                }
                checkEqual(try channel.receive(count: 0), [])
                checkEqual(try channel.receive(count: 3), [1, 2, 3])
                checkEqual(try channel.receive(count: .max), [4, 5])
                checkThrows(CoError.closed) { try channel.receive(count: 3) }
            }
        }

        @Test func forLoopEndsWhenClosedAndDrainedOrCancelled() async {
            await everywhere {
                let (closing, open) = (channel(holding: [1, 2]), channel(holding: [3]))
                let loops = [closing, open].map { channel in begin { Array(channel) } }
                closing.close()
                loops[1].cancel()
                checkEqual(try loops.map { try $0.finish() }, [[1, 2], [3]])
                check(!open.isClosed)
            }
        }

        @Test func callMaySuspendInsideASynchronousCallback() async {
            await everywhere {
                let channel = Chan<Int>()
                co_launch { for element in 1...3 { try channel.send(element) } }
                checkEqual(try [10, 20, 30].map { try $0 + channel.receive() }, [11, 22, 33])
            }
        }
    }
}
