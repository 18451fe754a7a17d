// A counter that several threads use with no lock. Its state is a local variable of the actor's body.
import CoCore
import Dispatch

enum Request {
    case increment
    case read
}

let counter: CoActor<Request, Int> = co_actor(of: Request.self, reply: Int.self, on: CoPool.shared) { mailbox in
    var count: Int = 0
    for message: Message<Request, Int> in mailbox {
        if message.value == .increment { count += 1 }
        message.complete(count)
    }
}

let threads: Int = 4
let incrementsEach: Int = 10_000
let senders: DispatchGroup = DispatchGroup()
print("\(threads) threads each count to \(incrementsEach)")
for _ in 0..<threads {
    DispatchQueue.global().async(group: senders) { [counter, incrementsEach] in
        for _ in 0..<incrementsEach { counter.send(.increment) }
    }
}
senders.wait()
print("the counter reads \(try co_run { try counter.ask(.read) })")
