import CoCore
import Foundation

private func isOutOfResources(_ body: () throws -> Void) -> Bool {
    do {
        try body()
        return false
    } catch {
        return error as? CoError == .outOfResources
    }
}

func runOutOfStacks() throws {
    let size = 256 << 20
    try co_run {
        let pages = try String(contentsOfFile: "/proc/self/statm", encoding: .utf8).prefix { $0 != " " }
        let previous = setLimit(RLIMIT_AS, to: rlim_t((Int(pages) ?? 0) * Int(getpagesize()) + size / 2))
        say("async \(isOutOfResources { try co_async(stackSize: size) { say("the body ran") }.await() })")
        let generator = co_sequence(Int.self, stackSize: size) { () in say("the body ran") }
        say("generator \(isOutOfResources { _ = try generator.next() })")
        try co_launch(name: "stackless", stackSize: size) { say("the body ran") }.join()
        setLimit(RLIMIT_AS, to: previous)
        say("afterwards \(outcome { try co_async(stackSize: size) {}.await() })")
    }
}

func runOutOfDescriptors() throws {
    var ends: [Int32] = [0, 0]
    precondition(pipe(&ends) == 0)
    let (readEnd, writeEnd) = (ends[0], ends[1])
    let wait: @Sendable () throws -> Void = {
        try co_run {
            try co_async(on: CoPool(threads: 1)) {
                co_launch {
                    try co_delay(.milliseconds(5))
                    write(writeEnd, "x", 1)
                }
                try co_wait(readable: readEnd)
            }.await()
        }
    }
    let previous = setLimit(RLIMIT_NOFILE, to: rlim_t(writeEnd + 1))
    say("refused \(isOutOfResources(wait))")
    setLimit(RLIMIT_NOFILE, to: previous)
    say("afterwards \(outcome(of: wait))")
}

/// Signals each scheduler's thread throughout a delay.
func interruptWaits() throws {
    signal(SIGUSR1) { _ in }
    try co_run {
        for scheduler in [nil, CoPool(threads: 1)] {
            let wasWhole = try co_async(on: scheduler) {
                let (thread, done) = (pthread_self(), Promise<Void>())
                let pest = co_blocking {
                    while done.isPending {
                        pthread_kill(thread, SIGUSR1)
                        usleep(500)
                    }
                }
                let start = co_now()
                try co_delay(.milliseconds(50))
                let waited = co_now() - start
                done.fulfill(())
                try pest.await()
                return waited >= .milliseconds(50)
            }.await()
            say("whole delay \(wasWhole)")
        }
    }
}
