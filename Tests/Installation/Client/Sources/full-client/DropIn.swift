import Dispatch
import SwiftCoroutine

func awaitThroughTheDropIn(_ value: Int) -> Int {
    let done = DispatchSemaphore(value: 0)
    let future = DispatchQueue.global().coroutineFuture { try CoFuture(result: .success(value)).await() }
    future.whenComplete { _ in done.signal() }
    done.wait()
    return (try? future.result?.get()) ?? 0
}
