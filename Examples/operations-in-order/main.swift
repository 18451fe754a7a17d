// Two operations on a queue of width one, each of which finishes through a completion callback. The second waits for
// the first although its own delay is shorter, and neither needs a subclass of `Operation`.
import CoKitLinux
import Foundation

func work(for delay: DispatchTimeInterval, completion: @escaping @Sendable () -> Void) {
    DispatchQueue.global().asyncAfter(deadline: .now() + delay, execute: completion)
}

let queue: OperationQueue = OperationQueue()
queue.maxConcurrentOperationCount = 1

for (name, delay): (String, DispatchTimeInterval) in [("first", .milliseconds(200)), ("second", .milliseconds(10))] {
    queue.co_addOperation {
        print("\(name)-sync")
        try co_callback { done in work(for: delay, completion: done) }
        print("\(name)-async")
    }
}
queue.waitUntilAllOperationsAreFinished()
