import CoCore
import TestSupport
import Testing

private let doubling = CoBackoff(initial: .milliseconds(100), limit: .milliseconds(500))

/// The waits, in milliseconds, between the attempts of a body that always fails.
private func waits(attempts: Int, _ backoff: CoBackoff) -> [Double] {
    var times: [ContinuousClock.Instant] = []
    checkThrows(Boom(id: attempts)) {
        try co_retry(attempts: attempts, backoff: backoff) {
            times.append(co_now())
            throw Boom(id: times.count)
        }
    }
    return zip(times.dropFirst(), times).map { ($0 - $1) / .milliseconds(1) }
}

extension Contract {
    @Suite struct Failures {
        @Test func retryBacksOffUpToTheLimitAndThrowsTheLastError() async {
            await inVirtualTime {
                checkEqual(waits(attempts: 6, doubling), [100, 200, 400, 500, 500])
                checkEqual(waits(attempts: 1, doubling), [])
                checkEqual(waits(attempts: 1100, doubling).last, 500)
            }
        }

        @Test func jitterOnlyShortensAndFollowsTheSeed() async {
            await outside {
                let backoff = CoBackoff(initial: .seconds(1), limit: .seconds(1), jitter: 0.5)
                let runs = try [1, 1, 2].map { try co_simulate(seed: $0) { waits(attempts: 20, backoff) } }
                check(runs[0] == runs[1] && runs[0] != runs[2] && runs[0].allSatisfy((500...1000).contains))
            }
        }

        @Test func retryTakesAnInnerTimeoutButNotItsCallersOrARefusedError() async {
            await inVirtualTime {
                var calls = 0
                let value = try co_retry(attempts: 9, backoff: doubling) {
                    calls += 1
                    if calls < 3 { try co_timeout(soon, waitForever) }
                    return calls
                }
                checkEqual(value, 3)
                checkThrows(CoError.timedOut) {
                    try co_timeout(soon) {
                        try co_retry(attempts: 9, backoff: doubling, when: { _ in fail("asked") == () }, waitForever)
                    }
                }
                let spent = elapsed {
                    checkThrows(Boom()) {
                        try co_retry(attempts: 9, backoff: doubling, when: { !($0 is Boom) }, { throw Boom() })
                    }
                }
                checkEqual(spent, .zero)
            }
        }

        @Test func impossibleRetryOrSupervisionIsMisuse() async {
            await on([.simulation]) {
                let backoffs = [
                    CoBackoff(initial: .seconds(-1), limit: soon), CoBackoff(initial: soon, factor: .nan, limit: soon),
                    CoBackoff(initial: soon, limit: soon, jitter: 2),
                ]
                for backoff in backoffs {
                    checkThrows(CoError.misuse) { try co_retry(attempts: 1, backoff: backoff) {} }
                }
                checkThrows(CoError.misuse) { try co_retry(attempts: 0, backoff: doubling) {} }
                checkThrows(CoError.misuse) { try co_supervise(.oneForOne, restarts: -1, within: soon, []) }
            }
        }

        @Test(arguments: [(CoRestartStrategy.oneForOne, "abcb"), (.oneForAll, "abcabc"), (.restForOne, "abcbc")])
        func supervisorRestartsTheNamedSiblingsInOrder(strategy: CoRestartStrategy, expected: String) async {
            await everywhere {
                let (starts, fails, ends) = (Log([]), Promise<Void>(), Promise<Void>())
                let children = ["a", "b", "c"].map { name -> Body in
                    {
                        starts.append(name)
                        if starts.value.count == 3 { fails.fulfill(()) }
                        if starts.value.count == expected.count { ends.fulfill(()) }
                        if name == "b" && starts.value.count == 2 {
                            try fails.await()
                            throw Boom()
                        }
                        try ends.shielded().await()
                    }
                }
                try co_supervise(strategy, restarts: 1, within: never, children)
                checkEqual(starts.value.joined(), expected)
            }
        }

        @Test func supervisorEnteredFromATaskStartsItsChildrenInOrder() async {
            await inTask {
                let (starts, names) = (Log([]), (0..<20).map(String.init))
                let children = names.map { name -> Body in { starts.append(name) } }
                try await co_enter {
                    checkThrows(Boom()) {
                        try co_supervise(.oneForOne, restarts: 0, within: never, children + [{ throw Boom() }])
                    }
                }
                checkEqual(starts.value, names)
            }
        }

        @Test func restartWaitsForAllThatTheChildrenLaunched() async {
            await inVirtualTime {
                let (log, rounds) = (Log([]), Locked(0))
                let child: Body = {
                    let round = rounds.add(1)
                    log.append("start")
                    guard round <= 2 else { return }
                    co_launch_now {
                        defer { co_shield { log.append("ended \((try? co_delay(.seconds(round))) != nil)") } }
                        try waitForever()
                    }
                    if round == 1 { throw Boom() }
                }
                try co_supervise(.oneForAll, restarts: 1, within: never, [child, child])
                checkEqual(log.value, ["start", "start", "ended true", "ended true", "start", "start"])
            }
        }

        @Test func onlyFailuresInTheWindowCountAndSupervisorsNest() async {
            await inVirtualTime {
                let (starts, siblings) = (Locked(0), Locked(0))
                let flaky: Body = {
                    let start = starts.add(1)
                    try co_delay(.seconds(start <= 5 ? 11 : 1))
                    throw Boom(id: start)
                }
                let steady: Body = {
                    siblings.add(1)
                    defer { siblings.add(-1) }
                    try waitForever()
                }
                let inner: Body = { try co_supervise(.oneForOne, restarts: 1, within: .seconds(10), [flaky, steady]) }
                checkThrows(Boom(id: 8)) { try co_supervise(.oneForOne, restarts: 1, within: never, [inner]) }
                checkEqual(siblings.value, 0)
            }
        }

        @Test func oneChildsBackoffHoldsUpNoOtherAndCancellingEndsIt() async {
            await inVirtualTime {
                let (times, start) = (Locked<[Duration]>([]), co_now())
                let child: Body = {
                    times.append(co_now() - start)
                    throw Boom()
                }
                checkThrows(CoError.timedOut) {
                    try co_timeout(.seconds(1)) {
                        try co_supervise(.oneForOne, restarts: 99, within: never, backoff: doubling, [child, child])
                    }
                }
                checkEqual(times.value, [0, 0, 100, 100, 300, 300, 700, 700].map { .milliseconds($0) })
            }
        }

        @Test func asyncMembersFailureCancelsTheGroupWhoeverIsAwaited() async {
            await everywhere {
                for awaitsTheFailure in [false, true] {
                    let failing = Locked<Promise<Void>?>(nil)
                    checkThrows(Boom()) {
                        try co_group { group in
                            let slow = try group.async { try waitForever() }
                            failing.set(try group.async { throw Boom() })
                            try (awaitsTheFailure ? failing.value : slow)?.await()
                        }
                    }
                    if awaitsTheFailure { check(failing.value?.isRejected == true) }
                }
            }
        }

        @Test func awaitedMembersErrorOfAnySizeIsThrownOnce() async {
            struct Empty: Error {}
            struct Large: Error { let words = (1, 2, 3, 4, 5) }
            enum Small: Error { case notFound, refused }
            final class Object: Error {}
            await everywhere {
                for error: any Error in [Empty(), Small.refused, Large(), Object()] {
                    let outcome = Result { try co_group { try $0.async { () -> Int in throw error }.await() } }
                    checkEqual("\(outcome)", "\(Result<Int, any Error>.failure(error))")
                }
            }
        }

        @Test func cancellingAnAsyncMembersPromiseSparesTheGroup() async {
            await everywhere {
                let name = try co_group { group in
                    checkThrows(CoError.timedOut) { try co_timeout(soon, group.async { try waitForever() }.await) }
                    try group.launch(name: "small", stackSize: 1 << 17) { checkEqual(Coroutine.current?.name, "small") }
                    return try group.async(name: "named") { Coroutine.current?.name }.await()
                }
                checkEqual(name, "named")
            }
        }

        @Test func deadlineCoversAMemberFromInsideItOrAroundTheGroup() async {
            await inVirtualTime {
                let uncovered = try elapsed {
                    try co_group { group in try co_timeout(soon) { try group.launch { try co_delay(.seconds(5)) } } }
                }
                checkEqual(uncovered, .seconds(5))
                checkThrows(CoError.timedOut) { try co_group { try $0.launch { try co_timeout(soon, waitForever) } } }
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try co_group { try $0.launch(waitForever) } } }
            }
        }

        @Test func stopSignalWithNoWorkBehindItSurvivesRaces() async {
            await everywhere {
                let stop = Promise<Int>()
                for loser in [stop, stop, stop.shielded(), stop.then { $0 }] {
                    checkEqual(try Promise.race([loser, co_async { 1 }]).await(), 1)
                    checkThrows(CoError.timedOut) { try co_timeout(soon, Promise.race([stop]).await) }
                }
                check(stop.isPending)
                let work = co_async { try waitForever() }
                checkEqual(try Promise.race([work.then { 0 }, co_async { 1 }]).await(), 1)
                try waitUntil { work.wasCancelled }
            }
        }

        @Test func deadlineThatEndsARetryDescribesItsLastError() async {
            await inVirtualTime {
                let retry: Body = { try co_retry(attempts: 99, backoff: doubling) { throw Boom(id: 42) } }
                for body in [retry, { _ = try [0].co_map { _ in try retry() } }] {
                    checkContains(checkThrows(CoError.timedOut) { try co_timeout(.seconds(1), body) }, "Boom(id: 42)")
                }
                checkEqual(checkThrows(CoError.timedOut) { try co_timeout(soon, waitForever) }, "timed out")
            }
        }

        @Test func supervisorStopsItsChildrenLastFirstAndCountsNoStopAsAFailure() async {
            await inVirtualTime {
                let (log, crashes) = (Log([]), Locked(0))
                let services = ["database", "cache", "worker"].enumerated().map { place, name -> Body in
                    {
                        try? waitForever()
                        try co_shield { try co_delay(.seconds(place)) }
                        log.append(name)
                        throw Boom(id: place)
                    }
                }
                let failsOnce: Body = { if crashes.add(1) == 1 { throw Boom() } }
                checkThrows(CoError.timedOut) {
                    try co_timeout(.seconds(60)) {
                        try co_supervise(.oneForAll, restarts: 1, within: never, services + [failsOnce])
                    }
                }
                checkEqual(log.value, ["worker", "cache", "database", "worker", "cache", "database"])
            }
        }

        @Test func backoffGrowsUntilAChildHasRunForTheWindow() async {
            await inVirtualTime {
                let (gaps, lastEnd) = (Locked<[Duration]>([]), Locked(co_now()))
                let child: Body = {
                    gaps.append(co_now() - lastEnd.value)
                    if gaps.value.count == 6 { try co_delay(.seconds(2)) }
                    lastEnd.set(co_now())
                    if gaps.value.count < 8 { throw Boom() }
                }
                let backoff = CoBackoff(initial: .seconds(1), limit: never)
                try co_supervise(.oneForOne, restarts: 5, within: .seconds(2), backoff: backoff, [child])
                checkEqual(gaps.value, [0, 1, 2, 4, 8, 16, 1, 2].map { .seconds($0) })
            }
        }

        @Test func siblingThatFailsBecauseALaterOneWasStoppedIsNoFailure() async {
            await inVirtualTime {
                let (round, line) = (Locked(0), Locked(Chan<Int>()))
                let children: [Body] = [
                    {
                        line.set(Chan())
                        if round.add(1) == 1 { _ = try line.value.receive() }
                    },
                    {
                        defer { line.value.close() }
                        if round.value == 1 { try? waitForever() }
                        try co_shield(co_pause)
                    },
                    { if round.value == 1 { throw Boom() } },
                ]
                try co_supervise(.oneForAll, restarts: 1, within: never, children)
                checkEqual(round.value, 2)
            }
        }

        @Test func deadlineReachesASupervisedChildThatOnlyPolls() async {
            await on([.run, .balanced]) {
                checkThrows(CoError.timedOut) {
                    try co_timeout(soon) {
                        try co_supervise(.oneForOne, restarts: 1, within: never, [{ while co_isActive() {} }])
                    }
                }
            }
        }
    }
}
