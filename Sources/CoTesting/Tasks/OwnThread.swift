import Foundation

/// Gives each job a new thread. An exploration runs there, so that it holds up none of Swift's few shared threads.
final class OwnThread: TaskExecutor {
    static let shared: OwnThread = OwnThread()

    func enqueue(_ job: consuming ExecutorJob) {
        let job: UnownedJob = UnownedJob(job)
        let thread: Thread = Thread { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
        thread.name = "cokit-explore"
        thread.stackSize = 8 << 20
        thread.start()
    }
}
