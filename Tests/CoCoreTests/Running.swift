import CoCore
import Dispatch
import TestSupport
import Testing

extension Contract {
    /// `co_run`.
    @Suite struct Running {
        @Test func bodyRunsOnTheCallingThread() async {
            await outside {
                checkEqual(try co_run { threadID() }, threadID())
                checkThrows(Boom()) { try co_run { throw Boom() } }
                check(Coroutine.current == nil)
            }
        }

        @Test func waitsForDescendantsWhereverTheyRun() async {
            await outside {
                let ended = Locked(0)
                let slow: Body = {
                    try co_delay(.milliseconds(5))
                    ended.add(1)
                }
                try co_run {
                    co_launch { co_launch { try slow() } }
                    co_launch(on: DispatchQueue.global()) { co_launch(on: CoPool.shared) { try slow() } }
                    return
                }
                checkEqual(ended.value, 2)
            }
        }

        @Test func throwingCancelsDescendantsAndWaitsForThem() async {
            await outside {
                let cleanedUp = Locked(false)
                checkThrows(Boom()) {
                    try co_run {
                        co_launch_now {
                            checkCancelled { try waitForever() }
                            try co_shield { try co_delay(soon) }
                            cleanedUp.set(true)
                        }
                        throw Boom()
                    }
                }
                check(cleanedUp.value)
            }
        }

        @Test func closesActorsLastAndLetsThemDrain() async {
            await outside {
                let handled = Locked<[Int]>([])
                let actor = try co_run {
                    let actor = co_actor(of: Int.self, on: DispatchQueue.global()) { mailbox in
                        for message in mailbox {
                            try co_delay(soon)
                            handled.append(message.value)
                        }
                    }
                    co_launch {
                        try co_delay(.milliseconds(3))
                        for value in 0..<3 { try actor.tell(value) }
                    }
                    return actor
                }
                check(actor.isFinished)
                checkEqual(handled.value, [0, 1, 2])
            }
        }

        @Test func cancelsWhateverElseIsOnItsScheduler() async {
            await outside {
                let stranger = try co_run {
                    let stranger = co_launch(in: .global) { try waitForever() }
                    try co_pause()
                    return stranger
                }
                check(stranger.isCancelled && stranger.isFinished)
            }
        }

        @Test func coroutineWithBothOnAndInOutlivesIt() async {
            await outside {
                let gate = Promise<Int>()
                let survivor = try co_run { co_async(on: CoPool.shared, in: .global) { try gate.await() } }
                gate.fulfill(1)
                checkEqual(try co_run { try survivor.await() }, 1)
            }
        }

        @Test func deadlineAroundItReachesTheBody() async {
            await outside {
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try co_run { try waitForever() } } }
            }
        }

        @Test func releasedGeneratorUnwindsThroughIt() async {
            await everywhere {
                let child = try co_sequence(Coroutine.self) { yield in
                    try co_run { try yield(co_launch { try waitForever() }) }
                }.next()
                try child?.join()
            }
        }

        @Test func insideACoroutineItSuspendsRatherThanBlocks() async {
            await everywhere {
                let (channel, childEnded) = (Chan<Int>(), Locked(false))
                co_launch { try channel.send(1) }
                let value = try co_run {
                    co_launch {
                        try co_delay(soon)
                        childEnded.set(true)
                    }
                    return try channel.receive()
                }
                check(value == 1 && childEnded.value)
            }
        }

        @Test func insideACoroutineItFollowsTheCallersCancellation() async {
            await everywhere {
                checkThrows(CoError.timedOut) { try co_timeout(soon) { try co_run { try waitForever() } } }
                let bystander = co_launch { try waitForever() }
                checkThrows(Boom()) { try co_run { throw Boom() } }
                check(co_isActive() && !bystander.isCancelled)
                bystander.cancel()
            }
        }
    }
}
