import CoTesting
import TestSupport
import Testing

/// The library's own guarantees, under every kind of schedule.
@Suite struct OwnLibrary {
    @Test(arguments: [0, 1, 3])
    func cancelAndCloseLoseAndDoubleNoElement(capacity: Int) async throws {
        try await explore {
            let (channel, sent, received) = (Chan<Int>(capacity: capacity), Locked<[Int]>([]), Locked<[Int]>([]))
            let senders = [0, 10].map { base in
                co_launch {
                    for number in base..<base + 3 where (try? channel.send(number)) != nil { sent.append(number) }
                }
            }
            let receivers = (0..<2).map { _ in
                co_launch { while let next = try? channel.receive() { received.append(next) } }
            }
            let task = co_task { for try await next in channel.values { received.append(next) } }
            co_launch { senders[0].cancel() }
            co_launch { receivers[0].cancel() }
            co_launch { task.cancel() }
            try senders[1].join()
            channel.close()
            try co_delay(.seconds(1))
            #expect(received.value.sorted() == sent.value.sorted() && sent.value.count >= 3)
        }
    }

    @Test func selectsThatMeetCommitExactlyOneCaseEach() async throws {
        try await explore {
            let (channels, sent, received) = ([Chan<Int>(), Chan<Int>()], Locked<[Int]>([]), Locked<[Int]>([]))
            try co_group { group in
                for index in 0..<4 {
                    try group.launch {
                        for number in [index, index + 10] {
                            _ = try? co_timeout(.milliseconds(21)) {
                                try co_select(
                                    channels[index % 2].onSend(number) { sent.append(number) },
                                    channels[1 - index % 2].onReceive { received.append($0 ?? -1) },
                                    .after(.milliseconds(20)) {})
                            }
                        }
                        try co_delay(.milliseconds(20))
                    }
                }
            }
            #expect(received.value.sorted() == sent.value.sorted() && !sent.value.isEmpty)
        }
    }

    @Test func elementThatTiesWithADeadlineIsKeptByOneSide() async throws {
        let ends = try await outcomes {
            let channel = Chan<Int>()
            let sender = co_async {
                try co_delay(.milliseconds(20))
                return (try? co_timeout(.milliseconds(1)) { try channel.send(1) }) != nil
            }
            let wasReceived = (try? co_timeout(.milliseconds(20)) { try channel.receive() }) != nil
            return [try sender.await(), wasReceived]
        }
        #expect(ends == [[true, true], [false, false]])
    }

    @Test(arguments: [false, true])
    func actorHandlesOneMessageAtATimeAndLeavesNoneUnanswered(isCancelled: Bool) async throws {
        try await explore {
            let actor = co_actor(of: Int.self, reply: Int.self) { mailbox in
                var total = 0
                for message in mailbox {
                    let seen = total
                    try co_pause()
                    total = seen + message.value
                    message.complete(total)
                }
            }
            let askers = (0..<2).map { _ in co_async { try? actor.ask(1) } }
            let sender = co_async { try? actor.send(1).await() }
            co_launch { isCancelled ? actor.cancel() : actor.close() }
            let replies = try (askers + [sender]).compactMap { try $0.await() }.sorted()
            #expect(replies == replies.indices.map { $0 + 1 })
            try actor.join()
        }
    }
}
