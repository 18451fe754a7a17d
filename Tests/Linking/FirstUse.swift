// The first use of CoCore probes Swift's runtime, and stops the program if that fails. It may come anywhere.
import CCoCore
import CoCore
import Dispatch
import Synchronization

enum Bound {
    @TaskLocal static var number = 0
}

final class Queued: TaskExecutor {
    func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        DispatchQueue.global().async { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
    }
}

actor Owner {
    func act() { use() }

    isolated deinit { use() }
}

enum Count {
    static let uses = Atomic(0)
}

func use() {
    let expected = Bound.number
    precondition(Array(co_sequence(Int.self) { try $0(Bound.number) }) == [expected])
    Count.uses.add(1, ordering: .relaxed)
}

@Sendable func useUnderABinding() { Bound.$number.withValue(7, operation: use) }

func onAQueue(_ body: @escaping @Sendable () -> Void) async {
    await withCheckedContinuation { done in
        DispatchQueue.global().async {
            body()
            done.resume()
        }
    }
}

switch CommandLine.arguments[1] {
case "main-actor": use()
case "binding-in-task": useUnderABinding()
case "queue": await onAQueue(use)
case "binding-on-queue": await onAQueue(useUnderABinding)
case "actor": await Owner().act()
case "deinit": await onAQueue { _ = Owner() }
case "preference": await Task.detached(executorPreference: Queued()) { useUnderABinding() }.value
case "group":
    await withTaskGroup(of: Void.self) { group in
        group.cancelAll()
        group.addTask { use() }
    }
default:  // "c-coroutine"
    await onAQueue {
        cco_run(
            { _ in
                useUnderABinding()
                return CCO_OK
            }, nil)
    }
}
precondition(Count.uses.load(ordering: .relaxed) > 0)
