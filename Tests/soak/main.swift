import CoCore
import Foundation

guard CommandLine.arguments.count == 2, let seconds = Int(CommandLine.arguments[1]), seconds > 0 else {
    FileHandle.standardError.write(Data("usage: soak SECONDS\n".utf8))
    exit(2)
}

/// Each of these runs on real threads. Those that use nothing outside the library also run in the simulator.
let pureWorkloads: [Workload] = [
    askAnActor, growATree, pullFromGenerators, sharePermits, shareLocks, broadcastParcels, pipeThroughOperators,
    superviseWorkers,
]
let workloads: [Workload] = pureWorkloads + [exchangeParcels, chainPromises, streamThroughAPipe]

Coroutine.onUnhandledError = { error, coroutine in fail("unhandled error in \(coroutine as Any): \(error)") }
let watchdog = Watchdog()
var memory = MemoryRecord()
var rounds = 0

// From top-level code, co_run also serves the main queue.
try co_run { [workloads, pureWorkloads] in
    let atRest = Holdings()
    let end = co_now() + .seconds(seconds)
    var nextDump = co_now()
    while co_now() < end {
        let venues = Venues()
        try co_run {
            for workload in workloads { co_launch(on: venues.any) { try workload(venues) } }
            let (own, simulated) = (workloads.randomElement()!, pureWorkloads.randomElement()!)
            let threads = [
                co_blocking { try co_run { try own(venues) } },
                co_blocking { try co_simulate(seed: .random(in: 0...(.max))) { try simulated(venues) } },
            ]
            if co_now() >= nextDump {
                require(Coroutine.dump().contains("main.swift"), "the dump lacks the main coroutine")
                nextDump = co_now() + .seconds(2)
            }
            for thread in threads { try thread.await() }
        }
        watchdog.expect("all that the round made to be released")
        while Holdings() != atRest { try co_delay(.microseconds(100)) }
        watchdog.expect("the round to end")
        MainActor.assumeIsolated {
            memory.sample()
            rounds += 1
        }
    }
}

print("\(rounds) rounds in \(seconds) s, \(Tally.delivered) parcels delivered, \(Tally.interrupted) calls interrupted")
print(memory.verdict())
require(Tally.delivered > 0 && Tally.interrupted > 0, "nothing was delivered, or nothing was interrupted")
