import CoKitLinux

/// How many downloads may run at once.
package struct Concurrency: Sendable {
    private enum Event {
        case placeFreed(host: Int)
        case ended
    }

    let jobs: Int
    let perHost: Int

    package init(jobs: Int, perHost: Int) {
        self.jobs = jobs
        self.perHost = perHost
    }

    /// Runs `work` on each element in a coroutine of its own, and returns when all have ended.
    ///
    /// An element that waits for its host takes no job and no coroutine, so a slow host holds up no
    /// other, and memory does not grow with the list. An error or a cancellation stops them all.
    /// As many again as `jobs` may be at work without a place, so a slow disk stops the downloads before memory fills.
    package func forEach<Element: Sendable>(
        _ elements: [Element], host: (Element) -> String, work: @escaping @Sendable (Element, Job) throws -> Void
    ) throws {
        var queue: HostQueue = HostQueue(hosts: elements.map(host), perHost: perHost)
        let events: Chan<Event> = Chan(.unbounded)
        try co_group { (group: CoGroup) in
            var (placed, alive): (Int, Int) = (0, 0)
            while !queue.isEmpty {
                guard placed < jobs, alive - jobs < jobs, let (index, host): (Int, Int) = queue.start() else {
                    switch try events.receive() {
                    case .placeFreed(let host):
                        queue.finish(host)
                        placed -= 1
                    case .ended: alive -= 1
                    }
                    continue
                }
                (placed, alive) = (placed + 1, alive + 1)
                try group.launch {
                    let job: Job = Job { events.trySend(.placeFreed(host: host)) }
                    defer {
                        job.giveUpPlace()
                        events.trySend(.ended)
                    }
                    try work(elements[index], job)
                }
            }
        }
    }
}
