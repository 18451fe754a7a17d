import CoCore
import TestSupport
import Testing

private func broken(after elements: [Int]) -> Chan<Int> {
    let numbers = channel(holding: elements)
    numbers.close(throwing: Boom())
    return numbers
}

extension Contract {
    @Suite struct ChannelErrors {
        @Test func receiversGetWhatIsBufferedAndThenTheError() async {
            await withEachWaiter { waiter in
                let numbers = broken(after: [1])
                numbers.close(throwing: Boom(id: 2))
                checkThrows(CoError.closed) { try numbers.send(2) }
                checkEqual(try waiter.receive(from: numbers).finish(), 1)
                for _ in 0..<2 { checkThrows(Boom()) { try waiter.receive(from: numbers).finish() } }
                let empty = Chan<Int>()
                let waiting = waiter.receive(from: empty)
                empty.close(throwing: Boom())
                checkThrows(Boom()) { try waiting.finish() }
            }
        }

        @Test func errorPassesThroughLoopsSelectAndOperatorsAfterWhatTheyHold() async {
            await everywhere {
                checkThrows(Boom()) { try broken(after: [1]).forEach { _ in } }
                checkThrows(Boom()) { try co_select(broken(after: []).onReceive { $0 }) }
                let streams: [(any Sequence<Int>, [Int])] = [
                    (broken(after: [1, 2]), [1, 2]),
                    (broken(after: [1, 2]).batches(of: 3, within: never).lazy.flatMap { $0 }, [1, 2]),
                    (broken(after: [1, 2]).debounced(for: never), [2]),
                    (broken(after: [1, 2]).throttled(every: never), [1, 2]),
                    (Chan.merge([broken(after: [1, 2])] + (0..<20).map { _ in Chan() }), [1, 2]),
                    (broken(after: [1, 2]).co_pipeline(limit: 3) { $0 }, [1, 2]),
                ]
                for (stream, expected) in streams {
                    checkEqual(Array(stream), expected)
                    checkThrows(Boom(), co_checkCancellation)
                }
            }
        }

        @Test func broadcastGivesItsErrorToEverySubscriber() async {
            await everywhere {
                let events = CoBroadcast<Int>(replay: 1)
                let early = events.subscribe(.unbounded)
                try events.send(1)
                events.close(throwing: Boom())
                for subscriber in [early, events.subscribe()] {
                    checkEqual(try subscriber.receive(), 1)
                    checkThrows(Boom()) { try subscriber.receive() }
                }
            }
        }

        @Test func errorThatNobodyReceivesIsReportedOnce() async {
            await outside {
                UnhandledErrors.expect(Boom())
                UnhandledErrors.expect(Boom(id: 1))
                checkEqual(try broken(after: [1]).receive(count: 5), [1])
                let events = CoBroadcast<Int>()
                withExtendedLifetime([events.subscribe(), events.subscribe()]) { events.close(throwing: Boom(id: 1)) }
            }
        }
    }
}
