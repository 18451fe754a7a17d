// A queue of jobs under a supervisor. It runs until SIGINT or SIGTERM, and then finishes every job that it accepted.
import CoKitLinux
import Foundation

struct Outcome {
    let job: Int
    let isDone: Bool
}

enum Trouble: Error {
    case busy, corrupt
}

/// Stands for a call to another service, which is busy at first for some jobs and cannot do others at all.
func perform(_ job: Int, attempt: Int) throws {
    try co_delay(.milliseconds(20))
    if job.isMultiple(of: 20) { throw Trouble.corrupt }
    if job.isMultiple(of: 3) && attempt < 3 { throw Trouble.busy }
}

/// A job that fails for good is reported, and then takes its worker down, for the supervisor to replace.
func work(on jobs: Chan<Int>, reportingTo outcomes: CoBroadcast<Outcome>) throws {
    let backoff: CoBackoff = CoBackoff(initial: .milliseconds(5), limit: .seconds(1), jitter: 0.5)
    say("a worker starts")
    for job in jobs {
        var attempt: Int = 0
        do {
            try co_retry(attempts: 5, backoff: backoff, when: { $0 as? Trouble == .busy }) {
                attempt += 1
                try perform(job, attempt: attempt)
            }
        } catch {
            try outcomes.send(Outcome(job: job, isDone: false))
            throw error
        }
        try outcomes.send(Outcome(job: job, isDone: true))
    }
}

/// Returns how many the queue took before it closed. A send that throws did nothing, so the count is exact.
func submit(to jobs: Chan<Int>) throws -> Int {
    var accepted: Int = 0
    do {
        while true {
            try jobs.send(accepted + 1)
            accepted += 1
        }
    } catch CoError.closed {
        return accepted
    }
}

/// One write for many outcomes, as a database would want.
func keepJournal(of outcomes: Chan<Outcome>) throws {
    let batches: Generator<[Outcome]> = outcomes.batches(of: 10, within: .milliseconds(200))
    while let batch = try batches.next() {
        say("journal: " + batch.map { "\($0.job)\($0.isDone ? "" : "!")" }.joined(separator: " "))
    }
}

func say(_ line: String) {
    FileHandle.standardOutput.write(Data((line + "\n").utf8))
}

let signals: Chan<Int32> = try co_signals(SIGINT, SIGTERM)
let jobs: Chan<Int> = Chan(capacity: 8)
let outcomes: CoBroadcast<Outcome> = CoBroadcast()

// Stopping flows downstream by closing: the queue, then the workers, then the broadcast, then its subscribers.
try co_run { [signals, jobs, outcomes] in
    try co_group { group in
        let (forJournal, forTally): (Chan<Outcome>, Chan<Outcome>) = (outcomes.subscribe(), outcomes.subscribe())
        try group.launch(name: "journal") { try keepJournal(of: forJournal) }
        let failed: Promise<Int> = try group.async(name: "tally") { forTally.count { !$0.isDone } }
        let accepted: Promise<Int> = try group.async(name: "submitter") { try submit(to: jobs) }
        try group.launch(name: "supervisor") {
            defer { outcomes.close() }
            let worker: @Sendable () throws -> Void = { try work(on: jobs, reportingTo: outcomes) }
            try co_supervise(.oneForOne, restarts: 20, within: .seconds(1), [worker, worker, worker])
        }

        _ = try signals.receive()
        signals.close()  // so that a second signal ends the program at once
        jobs.close()
        say("stopped: \(try accepted.await()) accepted, \(try failed.await()) failed")
    }
}
