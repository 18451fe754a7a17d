import Foundation

/// Runs blocking jobs that share a key one at a time, in the order they were submitted.
///
/// A job waits only for jobs submitted before it, so no cycle can form, and it takes no thread while it waits.
final class OrderedWork: @unchecked Sendable {  // `lock` guards `newest` and each job's links.
    private final class Job: @unchecked Sendable {
        let keys: Set<String>
        let run: () -> Void
        var unfinishedPredecessors: Int = 0
        var successors: [Job] = []

        init(keys: Set<String>, run: @escaping () -> Void) {
            self.keys = keys
            self.run = run
        }
    }

    private let lock: NSLock = NSLock()
    private var newest: [String: Job] = [:]

    /// Cancelling the promise skips the work if it has not begun. Either way the job keeps its place, so that
    /// later ones cannot overtake a write that is still running.
    func submit<Value>(keys: Set<String>, _ work: @escaping () throws -> Value) -> Promise<Value> {
        let promise: Promise<Value> = Promise()
        let job: Job = Job(keys: keys) {
            guard promise.isPending else { return }
            do {
                promise.state.fulfill(try work())
            } catch {
                if !promise.state.reject(error) { Coroutine.report(error) }
            }
        }
        if enqueue(job) { start(job) }
        return promise
    }

    /// Returns whether the job can start at once.
    private func enqueue(_ job: Job) -> Bool {
        lock.withLock {
            for key: String in job.keys {
                guard let predecessor: Job = newest.updateValue(job, forKey: key) else { continue }
                predecessor.successors.append(job)
                job.unfinishedPredecessors += 1
            }
            return job.unfinishedPredecessors == 0
        }
    }

    private func start(_ job: Job) {
        let started: Promise<Void> = offload { self.runLine(from: job) }
        // With no thread to be had, or in a simulation that was cancelled first, the keys would stay taken for good.
        started.whenComplete {
            if case .failure = started.result { self.runLine(from: job) }
        }
    }

    /// One thread follows a line of jobs to its end, and hands any branch to another.
    private func runLine(from first: Job) {
        var next: Job? = first
        while let job: Job = next {
            job.run()
            let ready: [Job] = finish(job)
            next = ready.first
            ready.dropFirst().forEach(start)
        }
    }

    /// Returns the jobs that waited for this one alone.
    private func finish(_ job: Job) -> [Job] {
        lock.withLock {
            for key: String in job.keys where newest[key] === job { newest[key] = nil }
            defer { job.successors = [] }
            return job.successors.filter { (successor: Job) in
                successor.unfinishedPredecessors -= 1
                return successor.unfinishedPredecessors == 0
            }
        }
    }
}
