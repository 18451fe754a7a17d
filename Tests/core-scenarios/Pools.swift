import CoCore
import Foundation

private func usage() -> (microseconds: Int, wakeUps: Int) {
    var usage = rusage()
    getrusage(RUSAGE_SELF.rawValue, &usage)
    let times = [usage.ru_utime, usage.ru_stime]
    return (times.reduce(0) { $0 + $1.tv_sec * 1_000_000 + $1.tv_usec }, usage.ru_nvcsw)
}

/// Prints the CPU time, in microseconds, and the wake-ups of half a second in which every coroutine waits.
func idlePool() throws {
    let pool = CoPool(threads: 4)
    try co_run {
        let channel = Chan<Int>()
        for _ in 0..<8 { co_launch(on: pool) { try co_timeout(.seconds(1000)) { for _ in channel {} } } }
        for number in 0..<100 { try channel.send(number) }
        try co_delay(.milliseconds(100))
        let before = usage()
        try co_delay(.milliseconds(500))
        let after = usage()
        say("\(after.microseconds - before.microseconds) \(after.wakeUps - before.wakeUps)")
        channel.close()
    }
}

func poolExit() throws {
    let files = FileManager.default
    try co_run {
        let (places, gate) = (Chan<String>(.unbounded), Promise<Void>())
        let last = co_launch(on: CoPool(threads: 3)) {
            try places.send(FileManager.default.destinationOfSymbolicLink(atPath: "/proc/thread-self"))
            try gate.await()
        }
        let worker = "/proc/\(try places.receive())"
        try co_delay(.milliseconds(20))
        say("worker alive: \(files.fileExists(atPath: worker))")
        let threadsWithPool = try files.contentsOfDirectory(atPath: "/proc/self/task").count
        gate.fulfill(())
        try last.join()
        while try files.contentsOfDirectory(atPath: "/proc/self/task").count > threadsWithPool - 4 {  // and its monitor
            try co_delay(.milliseconds(1))
        }
        say("worker alive: \(files.fileExists(atPath: worker))")
    }
}
