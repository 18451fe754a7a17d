import CoCore

/// Runs blocking jobs that share a key one at a time, in the order they were submitted.
///
/// A job waits only for jobs submitted before it, so no cycle can form, and it takes no thread while it waits.
final class OrderedWork: Sendable {
    private final class Job: @unchecked Sendable {  // `newest`'s lock guards the variables.
        let keys: [String]
        let run: () -> Void
        var unfinishedPredecessors: Int = 0
        var successors: [Job] = []

        init(keys: [String], run: @escaping () -> Void) {
            self.keys = keys
            self.run = run
        }
    }

    private let newest: Guarded<[String: Job]> = Guarded([:])

    /// Cancelling the promise is as for `co_blocking`. Either way the job keeps its place, so that later ones cannot
    /// overtake a write that is still running. No key may occur twice.
    func submit<Value>(keys: [String], abandoning: Bool = false, _ work: @escaping () throws -> Value) -> Promise<Value>
    {
        let blocking: BlockingJob<Value> = BlockingJob(abandoning: abandoning, work)
        let (job, promise): (Job, Promise<Value>) = (Job(keys: keys) { blocking.run() }, blocking.promise)
        if !promise.isPending {
            blocking.run()  // which only releases the work
        } else if enqueue(job) {
            start(job)
        }
        return promise
    }

    /// Returns whether the job can start at once.
    private func enqueue(_ job: Job) -> Bool {
        newest.withLock { (newest: inout [String: Job]) in
            for key: String in job.keys {
                guard let predecessor: Job = newest.updateValue(job, forKey: key) else { continue }
                predecessor.successors.append(job)
                job.unfinishedPredecessors += 1
            }
            return job.unfinishedPredecessors == 0
        }
    }

    private func start(_ job: Job) {
        offloadUnwatched { self.runLine(from: job) }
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
        newest.withLock { (newest: inout [String: Job]) in
            for key: String in job.keys {
                if let index: Dictionary<String, Job>.Index = newest.index(forKey: key), newest[index].value === job {
                    newest.remove(at: index)
                }
            }
            return exchange(&job.successors, with: []).filter { (successor: Job) in
                successor.unfinishedPredecessors -= 1
                return successor.unfinishedPredecessors == 0
            }
        }
    }
}
