import CoKitLinux

/// How many downloads may run at once.
package struct Concurrency: Sendable {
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
    package func forEach<Element: Sendable>(
        _ elements: [Element], host: (Element) -> String, work: @escaping @Sendable (Element) throws -> Void
    ) throws {
        var queue: HostQueue = HostQueue(hosts: elements.map(host), perHost: perHost)
        let finished: Chan<Int> = Chan(.unbounded)
        try co_group { (group: CoGroup) in
            var running: Int = 0
            while !queue.isEmpty {
                guard running < jobs, let (index, host): (Int, Int) = queue.start() else {
                    queue.finish(try finished.receive())
                    running -= 1
                    continue
                }
                running += 1
                try group.launch {
                    defer { finished.trySend(host) }
                    try work(elements[index])
                }
            }
        }
    }
}
