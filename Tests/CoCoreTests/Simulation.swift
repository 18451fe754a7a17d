import CoCore
import Foundation
import TestSupport
import Testing

/// The order in which five coroutines took three turns each, with each one's choice in a select.
private func schedule(seed: UInt64) throws -> [Int] {
    let turns = Locked<[Int]>([])
    try co_simulate(seed: seed) {
        for index in 0..<5 {
            co_launch {
                for _ in 0..<3 {
                    turns.append(
                        try co_select([0, 5].map { offset in Chan<Int>(.latest).onSend(0) { index + offset } }))
                    try co_pause()
                }
            }
        }
    }
    return turns.value
}

extension Contract {
    @Suite struct Simulation {
        @Test func timeJumpsOnlyWhenNothingCanRun() async {
            await inVirtualTime {
                let year = Duration.seconds(365 * 86400)
                let sleeper = co_async { try elapsed { try co_delay(year) } }
                checkEqual(try elapsed { for _ in 0..<300 { try co_pause() } }, .zero)
                checkEqual(try sleeper.await(), year)
            }
        }

        @Test func oneSeedIsOneSchedule() async {
            await outside {
                let schedules = try (0..<20).map { try schedule(seed: $0) }
                checkEqual(try (0..<20).map { try schedule(seed: $0) }, schedules)
                checkEqual(Set(schedules.map { $0.map { $0 % 5 } }).count, 20)
            }
        }

        @Test func simulationsOnSeveralThreadsDoNotDisturbEachOther() async {
            await outside {
                let expected = try schedule(seed: 7)
                let runs = (0..<4).map { _ in co_blocking { try (0..<20).map { _ in try schedule(seed: 7) } } }
                check(try co_run { try Promise.all(runs).await() }.joined().allSatisfy { $0 == expected })
            }
        }

        @Test func schedulerArgumentsAreIgnored() async {
            await inVirtualTime {
                let home = threadID()
                checkEqual(try co_async(on: CoPool.shared) { threadID() }.await(), home)
                checkEqual(try DispatchQueue.global().await { threadID() }, home)
                checkEqual(
                    try co_sequence(ObjectIdentifier.self, on: CoPool.shared) { try yield(threadID()) }.next(), home)
                checkEqual(try [0].co_map(on: DispatchQueue.global()) { _ in threadID() }, [home])
            }
        }

        @Test func blockingWorkAndTasksTakeNoTime() async {
            await inVirtualTime {
                let time = try elapsed {
                    try co_timeout(.nanoseconds(1)) {
                        _ = try co_blocking { usleep(1000) }.await()
                        try co_task { try await Task.sleep(for: soon) }.await()
                    }
                }
                checkEqual(time, .zero)
            }
        }

        @Test(arguments: [7_000_000, 999_999_937, 1])
        func sleepOfATaskHasItsExactLengthHoweverLongTheWorkBeforeIt(nanoseconds: Int) async {
            await inVirtualTime {
                let length = Duration.nanoseconds(nanoseconds)
                let time = try elapsed {
                    try co_await {
                        let deadline = ContinuousClock.now + length
                        usleep(5000)
                        try await Task.sleep(until: deadline)
                        usleep(5000)
                        try await Task.sleep(for: length, clock: .suspending)
                        try await Task.sleep(nanoseconds: UInt64(nanoseconds))
                    }
                }
                checkEqual(time, length * 3)
            }
        }

        @Test func deadlockSaysWhoWaitsOnWhatAndUnwindsThem() async {
            await outside {
                let unwound = Locked(0)
                let line = #line
                let message = checkThrows(CoError.deadlock) {
                    try co_simulate {
                        co_launch(name: "stuck reader") {
                            defer { unwound.add(1) }
                            _ = try Chan<Int>().receive()
                        }
                        co_launch(name: "stuck awaiter") {
                            defer { unwound.add(1) }
                            _ = try Promise<Int>().await()
                        }
                        try co_delay(never)
                    }
                }
                checkContains(
                    message, "stuck reader", "channel", "stuck awaiter", "promise", "Simulation.swift:\(line + 3)")
                checkEqual(unwound.value, 2)
            }
        }

        @Test func deadlockUnderAShieldIsUnwoundToo() async {
            await outside {
                checkThrows(CoError.deadlock) { try co_simulate { try co_shield { try waitForever() } } }
            }
        }

        @Test func idleActorIsNotADeadlock() async {
            await outside {
                let actor = try co_simulate { co_actor(of: Int.self) { mailbox in for _ in mailbox {} } }
                check(actor.isFinished)
            }
        }
    }
}
