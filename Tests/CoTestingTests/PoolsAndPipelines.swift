import CoTesting
import TestSupport
import Testing

private struct Refused: Error {}

/// What is built on channels and groups, under every kind of schedule.
@Suite struct PoolsAndPipelines {
    @Test func resourcePoolLosesAndDoublesNothing() async throws {
        try await explore {
            let (attempts, made, destroyed) = (Locked(0), Locked<[Int]>([]), Locked<[Int]>([]))
            let inUse = Locked<Set<Int>>([])
            let pool = CoResourcePool<Int>(limit: 2) {
                let number = attempts.add(1)
                try co_delay(.milliseconds(number % 2))
                if number == 2 { throw Refused() }
                made.append(number)
                return number
            } destroy: {
                #expect(!inUse.value.contains($0))
                destroyed.append($0)
            }
            try co_group { group in
                for patience in 1...4 {
                    try group.launch {
                        try? co_timeout(.milliseconds(patience)) {
                            try pool.withResource { resource in
                                #expect(inUse.withLock { $0.insert(resource).inserted && $0.count <= 2 })
                                defer { inUse.withLock { _ = $0.remove(resource) } }
                                #expect(!destroyed.value.contains(resource))
                                try co_delay(.milliseconds(1))
                            }
                        }
                    }
                }
                try co_delay(.milliseconds(2))
                pool.close()
            }
            #expect(destroyed.value.sorted() == made.value.sorted() && !made.value.isEmpty)
        }
    }

    @Test func pipelineKeepsItsOrderAndOutlastsItsMembers() async throws {
        try await explore {
            let (source, running) = (Chan<Int>(), Locked(0))
            let feeder = co_launch { for number in 1... { try source.send(number) } }
            let doubled = source.co_pipeline(limit: 3) { number in
                running.add(1)
                defer { running.add(-1) }
                try co_pause()
                return number * 2
            }
            let taken = try doubled.take(4)
            #expect(taken == [2, 4, 6, 8])
            doubled.cancel()
            #expect(running.value == 0)
            feeder.cancel()
        }
    }

    @Test func mergeOfMoreChannelsThanOneSelectTakesLosesNothing() async throws {
        try await explore {
            let channels = (0..<65).map { Chan<Int>(capacity: $0 % 2) }
            for channel in channels.dropFirst(9) { channel.close() }
            for (number, channel) in channels.prefix(9).enumerated() {
                co_launch {
                    try channel.send(number)
                    channel.close()
                }
            }
            #expect(Chan.merge(channels).sorted() == Array(0..<9))
        }
    }
}
