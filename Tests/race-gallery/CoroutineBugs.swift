import CoTesting

extension Bug {
    static let inCoroutines: [Bug] = [
        .coroutines("lock-order") { isMended in
            let locks = [CoMutex(), CoMutex()]
            try together(2) { index in
                let first = isMended ? 0 : index
                try locks[first].withLock { try locks[1 - first].withLock {} }
            }
        },
        .coroutines("update-across-a-buffered-send") { isMended in
            let (total, audit) = (Shared(0), Chan<Int>(capacity: 8))
            try together(2) { _ in
                let seen = total.value
                try audit.send(seen)
                total.update { $0 = (isMended ? $0 : seen) + 1 }
            }
            try ensure(total.value == 2, "an increment was lost")
        },
        .coroutines("sent-before-it-was-ready") { isMended in
            let jobs = Chan<Shared<Bool>>(capacity: 1)
            let worker = co_async { try jobs.receive().value }
            let isReady = Shared(isMended)
            try jobs.send(isReady)
            isReady.value = true
            try ensure(try worker.await(), "the worker saw a job that was not ready")
        },
        .coroutines("lease-renewed-too-late") { isMended in
            let isRenewed = Shared(false)
            co_launch {
                try co_delay(.milliseconds(isMended ? 10 : 19))
                isRenewed.value = true
            }
            try co_delay(.milliseconds(20))
            try ensure(isRenewed.value, "the lease ran out")
        },
        .coroutines("close-races-send") { isMended in
            let (results, started, ended) = (Chan<Int>(capacity: 3), Shared(0), Shared(0))
            try together(3) { index in
                let place = started.update {
                    $0 += 1
                    return $0
                }
                try results.send(index)
                if (isMended
                    ? ended.update {
                        $0 += 1
                        return $0
                    } : place) == 3
                {
                    results.close()
                }
            }
        },
        .coroutines("select-drops-the-last-element") { isMended in
            let (work, quit) = (Chan<Int>(capacity: 1), Chan<Void>(capacity: 1))
            let worker = co_async {
                var sum = 0
                while let next = try co_select([work.onReceive { $0 }, quit.onReceive { _ in nil }]) { sum += next }
                return sum + (isMended ? work.tryReceive() ?? 0 : 0)
            }
            try work.send(7)
            try quit.send(())
            try ensure(try worker.await() == 7, "the worker quit with work left")
        },
        .coroutines("sender-left-behind-by-a-timeout") { isMended in
            let answer = Chan<Int>(capacity: isMended ? 1 : 0)
            let worker = co_launch {
                try co_delay(.milliseconds(19))
                try answer.send(1)
            }
            _ = try? co_timeout(.milliseconds(20)) { try answer.receive() }
            try worker.join()
        },
        .coroutines("one-held-back-for-long") { isMended in
            let (isConfigured, progress) = (Shared(false), Chan<Int>(capacity: 16))
            let loader = co_launch { isConfigured.value = true }
            for step in 0..<16 { try progress.send(step) }
            if isMended { try loader.join() }
            try ensure(isConfigured.value, "the loader was taken to have run by now")
        },
        .coroutines("sibling-outlasts-forty-pauses") { isMended in
            let isConfigured = Shared(false)
            let loader = co_launch { isConfigured.value = true }
            for _ in 0..<40 { try co_pause() }
            if isMended { try loader.join() }
            try ensure(isConfigured.value, "the loader was taken to have run by now")
        },
    ]
}

private func together(_ count: Int, _ work: @escaping @Sendable (Int) throws -> Void) throws {
    try co_group { group in
        for index in 0..<count { try group.launch { try work(index) } }
    }
}
