import Foundation

// In the styles that libraries use. No schedule that real threads could produce makes one of these fail.

extension Bug {
    static let correctPrograms: [Bug] = [
        .correct("lock-held-into-a-continuation", LockHeldIntoContinuation.run),
        .correct("worker-of-a-lazy-global", GlobalWorker.body),
        .correct("spin-until-cancelled", SpinUntilCancelled.run),
        .correct("worker-started-on-first-use") { await Printer.shared.print() },
        .correct("ticker-of-a-lazy-global") { await Ticker.shared.nextTick() },
        .correct("recursive-lock") {
            let (lock, inside, most) = (NSRecursiveLock(), Shared(0), Shared(0))
            await together(3) { _ in
                lock.withLock {
                    inside.value += 1
                    lock.withLock { most.value = max(most.value, inside.value) }
                    inside.value -= 1
                }
            }
            try ensure(most.value == 1, "two were inside one lock")
        },
        .correct("recursive-lock-made-by-hand") {
            let (lock, owner, inside, most) = (NSLock(), Guarded<pthread_t?>(nil), Guarded(0), Shared(0))
            await together(2) { _ in
                if owner.value == pthread_self() { return most.value = 2 }
                lock.withLock {
                    owner.value = pthread_self()
                    most.value = max(
                        most.value,
                        inside.update {
                            $0 += 1
                            return $0
                        })
                    inside.value -= 1
                    owner.value = nil
                }
            }
            try ensure(most.value == 1, "two were inside one lock")
        },
        .correct("tasks-leave-the-main-actor-in-order") {
            let list = List()
            let tasks = await MainActor.run { (0..<3).map { number in Task { @MainActor in await list.add(number) } } }
            for task in tasks { await task.value }
            try ensure(await list.numbers == [0, 1, 2], "they arrived in another order")
        },
        .correct("merge-by-a-state-machine") {
            let merge = Merge(sources: 2)
            let feeder = Task {
                await together(2) { source in
                    for number in 1...2 { await merge.send(10 * source + number) }
                    merge.finishSource()
                }
            }
            var all: [Int] = []
            while let next = await merge.next() { all.append(next) }
            await feeder.value
            try ensure(all.filter { $0 < 10 } == [1, 2] && all.filter { $0 > 10 } == [11, 12], "it gave \(all)")
        },
        .correct("merge-that-is-cancelled") {
            let merge = Merge(sources: 1)
            let (sender, reader) = (Task { await merge.send(1) }, Task { while await merge.next() != nil { continue } })
            reader.cancel()
            await reader.value
            await sender.value
        },
        .correct("actor-on-a-serial-queue") {
            let list = QueuedList()
            await together(3) { await list.add($0) }
            try ensure(await list.numbers.sorted() == [0, 1, 2], "an addition was lost")
        },
        .correct("readers-and-a-barrier") {
            let target = DispatchQueue(label: "shared", attributes: .concurrent)
            let queue = DispatchQueue(label: "cache", attributes: .concurrent, target: target)
            let (pair, torn) = ([Guarded(0), Guarded(0)], Shared(false))
            await together(3) { index in
                queue.async(qos: .utility, flags: .barrier) { for half in pair { half.value = index } }
                if queue.sync(execute: { pair[0].value != pair[1].value }) { torn.value = true }
            }
            try ensure(!torn.value, "a reader saw half of a write")
        },
        .correct("debounce-by-work-items") {
            let (queue, fired) = (DispatchQueue(label: "debounce"), Shared<[Int]>([]))
            await withCheckedContinuation { done in
                let items = (0..<3).map { number in DispatchWorkItem { fired.value.append(number) } }
                for item in items { queue.asyncAfter(deadline: .now() + 60, execute: item) }
                for item in items.dropLast() { item.cancel() }
                items[2].notify(queue: .main) { done.resume() }
            }
            try ensure(fired.value == [2], "it fired \(fired.value)")
        },
        .correct("repeating-timer-source") {
            let (ticks, start) = (Shared(0), DispatchTime.now())
            nonisolated(unsafe) let timer = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "ticks"))
            await withCheckedContinuation { done in
                timer.schedule(deadline: .now() + 60, repeating: 60)
                timer.setEventHandler {
                    if ticks.update({
                        $0 += 1
                        return $0
                    }) == 3 {
                        timer.cancel()
                    }
                }
                timer.setCancelHandler { done.resume() }
                timer.resume()
            }
            try ensure(ticks.value == 3 && DispatchTime.now() >= start + 180, "it ticked early or too often")
        },
        .correct("semaphore-bridges-a-task") {
            let answer = Shared(0)
            await withCheckedContinuation { done in
                DispatchQueue.global().async {
                    let ready = DispatchSemaphore(value: 0)
                    Task {
                        try await Task.sleep(for: .seconds(10))
                        answer.value = 1
                        ready.signal()
                    }
                    if ready.wait(timeout: .now() + 1) == .timedOut, ready.wait(timeout: .now() + 60) == .success {
                        answer.value += 1
                    }
                    done.resume()
                }
            }
            try ensure(answer.value == 2, "a wait ended in the wrong way")
        },
        .correct("operation-queue") {
            let (queue, order) = (OperationQueue(), Guarded<[Int]>([]))
            let operations = (0..<3).map { number in BlockOperation { order.update { $0.append(number) } } }
            for (earlier, later) in zip(operations, operations.dropFirst()) { later.addDependency(earlier) }
            for operation in operations.reversed() { queue.addOperation(operation) }
            await withCheckedContinuation { done in queue.addBarrierBlock { done.resume() } }
            try ensure(order.value == [0, 1, 2], "they ran in another order")
        },
    ]
}

private actor List {
    private(set) var numbers: [Int] = []

    func add(_ number: Int) { numbers.append(number) }
}

private actor QueuedList {
    private final class Executor: SerialExecutor {
        let queue = DispatchQueue(label: "list")

        func enqueue(_ job: consuming ExecutorJob) {
            let job = UnownedJob(job)
            queue.async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
        }
    }

    private(set) var numbers: [Int] = []
    private let executor = Executor()
    private let log = Guarded(0)
    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    func add(_ number: Int) {
        dispatchPrecondition(condition: .onQueue(executor.queue))
        let earlier = numbers
        log.value += 1
        numbers = earlier + [number]
    }
}

private actor Printer {
    static let shared = Printer()
    private var inbox: AsyncStream<CheckedContinuation<Void, Never>>.Continuation?

    func print() async {
        if inbox == nil {
            let (jobs, inbox) = AsyncStream<CheckedContinuation<Void, Never>>.makeStream()
            self.inbox = inbox
            Task { for await job in jobs { job.resume() } }
        }
        await withCheckedContinuation { inbox?.yield($0) }
    }
}

private final class Ticker: Sendable {
    static let shared = Ticker()
    private let waiters = Guarded<[CheckedContinuation<Void, Never>]>([])

    private init() {
        Task { [waiters] in
            while true {
                try await Task.sleep(for: .seconds(3600))
                for waiter in waiters.update({ all in
                    defer { all = [] }
                    return all
                }) { waiter.resume() }
            }
        }
    }

    func nextTick() async {
        await withCheckedContinuation { me in waiters.update { $0.append(me) } }
    }
}

/// It decides under its lock and acts after it. `next` holds the lock into its continuation's closure.
private final class Merge: @unchecked Sendable {  // `lock` guards the rest.
    private let lock = NSLock()
    private var sources: Int
    private var offers: [(number: Int, sender: UnsafeContinuation<Void, Never>)] = []
    private var reader: UnsafeContinuation<Int?, Never>?

    init(sources: Int) { self.sources = sources }

    func send(_ number: Int) async {
        await withUnsafeContinuation { (me: UnsafeContinuation<Void, Never>) in
            let (waiting, isOver) = lock.withLock {
                if reader == nil, sources > 0 { offers.append((number, me)) }
                return (reader.take(), sources <= 0)
            }
            waiting?.resume(returning: number)
            if waiting != nil || isOver { me.resume() }
        }
    }

    func finishSource() {
        lock.withLock {
            sources -= 1
            return sources <= 0 ? reader.take() : nil
        }?.resume(returning: nil)
    }

    func next() async -> Int? {
        await withTaskCancellationHandler {
            enter()
            if !offers.isEmpty || sources <= 0 {
                let offer = offers.isEmpty ? nil : offers.removeFirst()
                leave()
                offer?.sender.resume()
                return offer?.number
            }
            return await withUnsafeContinuation {
                reader = $0
                leave()
            }
        } onCancel: {
            let (waiting, senders) = lock.withLock {
                defer { (sources, offers) = (0, []) }
                return (reader.take(), offers)
            }
            for offer in senders { offer.sender.resume() }
            waiting?.resume(returning: nil)
        }
    }

    private func enter() { lock.lock() }
    private func leave() { lock.unlock() }
}
