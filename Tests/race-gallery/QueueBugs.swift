import Foundation

extension Bug {
    static let onQueues: [Bug] = [
        .tasks("check-then-act-on-a-queue") { isMended in
            let (queue, seats) = (DispatchQueue(label: "seats"), Shared(1))
            await together(2) { _ in
                guard queue.sync(execute: { seats.value > 0 }) else { return }
                queue.sync { if !isMended || seats.value > 0 { seats.value -= 1 } }
            }
            try ensure(seats.value == 0, "one seat was sold twice")
        },
        .tasks("group-entered-too-late") { isMended in
            let (group, done) = (DispatchGroup(), Shared(false))
            if isMended { group.enter() }
            DispatchQueue.global().async {
                if !isMended { group.enter() }
                done.value = true
                group.leave()
            }
            await withCheckedContinuation { waiter in group.notify(queue: .global()) { waiter.resume() } }
            try ensure(done.value, "the group finished before its work")
        },
        .tasks("timeout-and-answer-both-call-back") { isMended in
            let (isOver, calls) = (Guarded(false), Shared(0))
            for delay in [19, 20] {
                DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(delay)) {
                    if isOver.update({ was in
                        defer { was = was || isMended }
                        return was
                    }) {
                        return
                    }
                    isOver.value = true
                    calls.update { $0 += 1 }
                }
            }
            try await Task.sleep(for: .milliseconds(40))
            try ensure(calls.value <= 1, "the callback ran twice")
        },
        .tasks("write-without-a-barrier") { isMended in
            let (queue, pair) = (DispatchQueue(label: "pair", attributes: .concurrent), [Guarded(0), Guarded(0)])
            queue.async(flags: isMended ? .barrier : []) { for half in pair { half.value = 1 } }
            try ensure(queue.sync { pair[0].value == pair[1].value }, "a reader saw half of a write")
        },
        .tasks("signalled-before-it-was-stored") { isMended in
            let (ready, result) = (DispatchSemaphore(value: 0), Shared(0))
            DispatchQueue.global().async {
                if isMended { result.value = 1 }
                ready.signal()
                result.value = 1
            }
            try ensure(
                {
                    ready.wait()
                    return result.value == 1
                }(), "the caller went on without its result")
        },
        .tasks("queues-that-sync-on-each-other") { isMended in
            let queues = [DispatchQueue(label: "model"), DispatchQueue(label: "cache")]
            await together(2) { index in
                let first = isMended ? 0 : index
                queues[first].sync { queues[1 - first].sync {} }
            }
        },
    ]
}
