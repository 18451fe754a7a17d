// Nothing here knows of CoKit, and nothing yields or sleeps to help a bug along.

extension Bug {
    static let inAsyncCode: [Bug] = [
        .tasks("lost-update") { isMended in
            let counter = Counter()
            await together(2) { _ in
                if isMended { return await counter.increment() }
                let seen = await counter.value
                await counter.set(seen + 1)
            }
            try ensure(await counter.value == 2, "an increment was lost")
        },
        .tasks("actor-reentrancy") { isMended in
            let account = Account(checksAgain: isMended)
            await together(2) { _ in await account.withdraw(80) }
            try ensure(await account.balance >= 0, "the account is overdrawn")
        },
        .tasks("check-then-act") { isMended in
            let (seats, sold) = (Counter(1), Counter())
            await together(2) { _ in
                if isMended {
                    if await seats.takeOne() { await sold.increment() }
                } else if await seats.value > 0 {
                    await sold.increment()
                    _ = await seats.takeOne()
                }
            }
            try ensure(await sold.value == 1, "one seat was sold twice")
        },
        .tasks("continuation-never-resumed") { isMended in
            let door = Door(remembersAll: isMended)
            let opener = Task { await door.open() }
            await together(2) { _ in await door.wait() }
            await opener.value
        },
        .tasks("missed-wake-up") { isMended in
            let (door, waits) = (Door(remembersAll: true), Counter())
            let waiter = Task {
                if isMended { return await door.wait() }
                if await door.isOpen { return }
                await waits.increment()
                await door.waitForNextOpening()
            }
            await door.open()
            await waiter.value
        },
        .tasks("cancellation-races-completion") { isMended in
            let (isOver, answers) = (Shared(false), Counter())
            await together(2) { _ in  // one is the request's completion, and the other its cancellation
                if isMended
                    ? isOver.update({ was in
                        defer { was = true }
                        return was
                    }) : isOver.value
                {
                    return
                }
                await answers.increment()
                isOver.value = true
            }
            try ensure(await answers.value == 1, "the request was answered twice")
        },
        .tasks("stale-search-result") { isMended in
            let screen = await SearchScreen(dropsStaleResults: isMended)
            let first = await screen.search("sw", latency: .milliseconds(20))
            let second = await screen.search("swift", latency: .milliseconds(21))
            _ = await (first.value, second.value)
            try ensure(await screen.shown == "swift", "the older result replaced the newer")
        },
        .tasks("unordered-tasks") { isMended in
            let log = Log()
            let first = Task { await log.add(1) }
            let second = Task {
                if isMended { await first.value }
                await log.add(2)
            }
            _ = await (first.value, second.value)
            try ensure(await log.entries == [1, 2], "the entries are out of order")
        },
        .tasks("stream-finished-early") { isMended in
            let (stream, feed) = AsyncStream.makeStream(of: Int.self)
            let (started, ended) = (Counter(), Counter())
            async let producers: Void = together(3) { index in
                let place = await started.next()
                feed.yield(index)
                if (isMended ? await ended.next() : place) == 3 { feed.finish() }
            }
            let count = await stream.reduce(0) { count, _ in count + 1 }
            await producers
            try ensure(count == 3, "an element came after the end")
        },
        .tasks("double-initialization") { isMended in
            let cache = Cache(sharesLoads: isMended)
            await together(2) { _ in _ = await cache.value() }
            try ensure(await cache.loads.value == 1, "it was loaded twice")
        },
    ]
}

func together(_ count: Int, _ work: @escaping @Sendable (Int) async -> Void) async {
    await withTaskGroup { group in
        for index in 0..<count { group.addTask { await work(index) } }
    }
}

private actor Counter {
    private(set) var value: Int

    init(_ value: Int = 0) { self.value = value }
    func set(_ new: Int) { value = new }
    func increment() { value += 1 }

    func next() -> Int {
        value += 1
        return value
    }

    func takeOne() -> Bool {
        defer { value = max(value - 1, 0) }
        return value > 0
    }
}

private actor Log {
    private(set) var entries: [Int] = []

    func add(_ entry: Int) { entries.append(entry) }
}

private actor Account {
    private(set) var balance = 100
    private let audit = Log()
    private let checksAgain: Bool

    init(checksAgain: Bool) { self.checksAgain = checksAgain }

    func withdraw(_ amount: Int) async {
        guard balance >= amount else { return }
        await audit.add(amount)
        if checksAgain, balance < amount { return }
        balance -= amount
    }
}

private actor Door {
    private(set) var isOpen = false
    private var waiters: [UnsafeContinuation<Void, Never>] = []
    private let remembersAll: Bool

    init(remembersAll: Bool) { self.remembersAll = remembersAll }

    func wait() async {
        if !isOpen { await waitForNextOpening() }
    }

    func waitForNextOpening() async {
        await withUnsafeContinuation { waiters = (remembersAll ? waiters : []) + [$0] }
    }

    func open() {
        isOpen = true
        while let waiter = waiters.popLast() { waiter.resume() }
    }
}

@MainActor private final class SearchScreen {
    private(set) var shown = ""
    private var latest = ""
    private let dropsStaleResults: Bool

    init(dropsStaleResults: Bool) { self.dropsStaleResults = dropsStaleResults }

    func search(_ query: String, latency: Duration) -> Task<Void, Never> {
        latest = query
        return Task {
            try? await Task.sleep(for: latency)
            if !dropsStaleResults || query == latest { shown = query }
        }
    }
}

private actor Cache {
    let loads = Counter()
    private var loaded: Int?
    private var loading: Task<Int, Never>?
    private let sharesLoads: Bool

    init(sharesLoads: Bool) { self.sharesLoads = sharesLoads }

    func value() async -> Int {
        if let loaded { return loaded }
        let load = (sharesLoads ? loading : nil) ?? Task { await loads.next() }
        loading = load
        loaded = await load.value
        return await load.value
    }
}
