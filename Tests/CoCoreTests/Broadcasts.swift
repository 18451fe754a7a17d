import CoCore
import Dispatch
import TestSupport
import Testing

extension Contract {
    @Suite struct Broadcasts {
        @Test func everySubscriberSeesOneOrderWhateverItsBuffer() async {
            await everywhere {
                let broadcast = CoBroadcast<Int>()
                let channels =
                    [0, 0, 1, 7].map { broadcast.subscribe(capacity: $0) } + [broadcast.subscribe(.unbounded)]
                let readers = channels.map { channel in co_async { Array(channel) } }
                _ = try (0..<3).co_map { sender in for step in 0..<100 { try broadcast.send(sender * 100 + step) } }
                broadcast.close()
                let seen = try Promise.all(readers).await()
                checkEqual(Set(seen).count, 1)
                for sender in 0..<3 {
                    checkEqual(seen[0].filter { $0 / 100 == sender }, Array(sender * 100..<sender * 100 + 100))
                }
            }
        }

        @Test func newcomerWithLessRoomHoldsUpTheSenderAtItsOwnCapacity() async {
            await inVirtualTime {
                let news = CoBroadcast<Int>()
                let roomy = news.subscribe(capacity: 100)
                try news.send(0)
                let cramped = news.subscribe(capacity: 2)
                for number in 1...2 { try news.send(number) }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try news.send(3) } }
                checkEqual([drain(roomy), drain(cramped)], [[0, 1, 2], [1, 2]])
            }
        }

        @Test func sendThatThrowsReachedNobody() async {
            await everywhere {
                for slowIsFirst in [false, true] {
                    let broadcast = CoBroadcast<Int>(replay: 1)
                    let pair = [broadcast.subscribe(), broadcast.subscribe()]
                    let (slow, eager) = slowIsFirst ? (pair[0], pair[1]) : (pair[1], pair[0])
                    let (roomy, reader) = (broadcast.subscribe(.unbounded), begin { try eager.receive() })
                    checkThrows(CoError.timedOut) { try co_timeout(soon) { try broadcast.send(1) } }
                    check(reader.isWaiting && roomy.count == 0 && broadcast.subscribe(.latest).count == 0)
                    let sender = begin { try broadcast.send(2) }
                    checkEqual([try slow.receive(), try reader.finish(), try roomy.receive()], [2, 2, 2])
                    try sender.finish()
                }
            }
        }

        @Test func replayComesFirstEvenBeyondTheCapacityAndAfterTheClose() async {
            await everywhere {
                let broadcast = CoBroadcast<Int>(replay: 3)
                for value in 1...5 { try broadcast.send(value) }
                let (late, newest) = (broadcast.subscribe(capacity: 2), broadcast.subscribe(.latest))
                let sender = begin { try broadcast.send(6) }
                checkEqual(try late.receive(), 3)
                try letOthersRun()
                check(sender.isWaiting)
                checkEqual(try late.receive(), 4)
                try sender.finish()
                broadcast.close()
                checkEqual([Array(late), Array(newest), Array(broadcast.subscribe())], [[5, 6], [6], [4, 5, 6]])
                checkThrows(CoError.closed) { try broadcast.send(7) }
            }
        }

        @Test func closingASubscriberOrTheBroadcastFreesAWaitingSender() async {
            await everywhere {
                let broadcast = CoBroadcast<Int>()
                let (stuck, roomy) = (broadcast.subscribe(), broadcast.subscribe(capacity: 1))
                let sender = begin { try broadcast.send(1) }
                stuck.close()
                try sender.finish()
                let refused = begin { try broadcast.send(2) }
                broadcast.close()
                checkThrows(CoError.closed) { try refused.finish() }
                checkEqual([Array(stuck), Array(roomy), Array(CoBroadcast<Int>().subscribe())], [[], [1], []])
            }
        }

        @Test func subscriberWithNoBufferMayPollSelectOrBeATask() async {
            await inRealTime {
                let broadcast = CoBroadcast<Int>()
                let channels = (0..<4).map { _ in broadcast.subscribe() }
                let (sender, task) = (begin { try broadcast.send(1) }, Waiter.task.receive(from: channels[3]))
                let both = begin { try Chan.merge([channels[1], channels[2]]).take(2) }
                try waitUntil { channels[0].tryReceive() == 1 }
                checkEqual(try both.finish() + [task.finish()], [1, 1, 1])
                try sender.finish()
            }
        }

        @Test func threadsSendAtOnceWhileThereIsRoom() async {
            await outside {
                let broadcast = CoBroadcast<Int>()
                let channels = [broadcast.subscribe(.unbounded), broadcast.subscribe(capacity: 2000)]
                DispatchQueue.concurrentPerform(iterations: 2000) { check((try? broadcast.send($0)) != nil) }
                checkThrows(CoError.outsideCoroutine) { try broadcast.send(0) }
                checkEqual(drain(channels[0]), drain(channels[1]))
            }
        }

        @Test func elementsDeinitMayUseTheBroadcast() async {
            await everywhere {
                let (broadcast, released) = (CoBroadcast<Sentinel>(replay: 1), Locked(0))
                let newest = broadcast.subscribe(.latest)
                for _ in 0..<3 {
                    try broadcast.send(
                        Sentinel { [weak broadcast] in
                            broadcast?.subscribe().close()
                            released.add(1)
                        })
                }
                checkEqual([released.value, newest.count], [2, 1])
            }
        }

        @Test func releasingASubscriberUnsubscribesIt() async {
            await everywhere {
                let events = CoBroadcast<Int>()
                let listener = begin { events.subscribe().first { $0 == 2 } }
                for event in 1...5 { try events.send(event) }
                checkEqual(try listener.finish(), 2)
                let kept = Locked<Chan<Int>?>(events.subscribe())
                let sender = begin { try events.send(6) }
                check(sender.isWaiting)
                kept.set(nil)
                try sender.finish()
            }
        }
    }
}
