import CoCore
import TestSupport
import Testing

extension Contract {
    @Suite struct Pipelines {
        @Test func resultsComeInOrderAndAtMostTheLimitAhead() async {
            await everywhere {
                let (taken, running) = (Locked(0), Locked(0))
                let results = (1...).lazy.map { number in taken.add(1) }.co_pipeline(limit: 4) { number in
                    running.add(1)
                    defer { running.add(-1) }
                    try co_delay(number <= 20 ? .microseconds(number % 3 * 200) : never)
                    return "\(number)"
                }
                checkEqual(taken.value, 0)
                for number in 1...20 {
                    checkEqual(try results.next(), "\(number)")
                    check(taken.value < number + 4)
                }
                results.cancel()
                checkEqual(running.value, 0)
            }
        }

        @Test func membersRunSideBySide() async {
            await inVirtualTime {
                let time = elapsed {
                    checkEqual(Array((0..<9).co_pipeline(limit: 3) { _ in try co_delay(1.0) }).count, 9)
                }
                checkEqual(time, .seconds(3))
            }
        }

        @Test func sourceThatWaitsHoldsBackNoResult() async {
            await everywhere {
                let requests = Chan<Int>(capacity: 1)
                let source = co_sequence(Int.self) { yield in for request in requests { try yield(request) } }
                let answers = source.co_pipeline(limit: 8) { $0 + 1 }.co_pipeline(limit: 2) { $0 * 2 }
                for request in 1...5 {
                    try requests.send(request)
                    checkEqual(try answers.next(), (request + 1) * 2)
                }
                requests.close()
                checkEqual(try answers.next(), nil)
            }
        }

        @Test func errorComesInItsPlaceAndEndsTheRest() async {
            await everywhere {
                let running = Locked(0)
                let results = (1...).co_pipeline(limit: 5) { number in
                    running.add(1)
                    defer { running.add(-1) }
                    if number == 3 { throw Boom() }
                    try co_delay(number < 3 ? soon : never)
                    return number
                }
                checkEqual(Array(results), [1, 2])
                checkEqual(running.value, 0)
                checkThrows(Boom(), co_checkCancellation)
                checkThrows(CoError.misuse) { try [1].co_pipeline(limit: 0) { $0 }.next() }
            }
        }

        @Test func sourceStaysOnTheActorThatEnteredTheLoop() async {
            actor Counter {
                func sum() async throws -> Int {
                    try await co_enter {
                        let source = (1...5).lazy.map { number in
                            self.preconditionIsolated()
                            return number
                        }
                        return source.co_pipeline(limit: 2) { $0 * 2 }.reduce(0, +)
                    }
                }
            }
            await inTask { checkEqual(try await Counter().sum(), 30) }
        }
    }
}
