import BenchKit
import CoNonblocking
import Glibc

/// Both ends of each pair are read, so there is one descriptor for each call.
func blockedReads(_ bench: Bench) throws -> Figure {
    var limit: rlimit = rlimit()
    getrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit)
    limit.rlim_cur = limit.rlim_max
    setrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit)
    let sockets: [Int32] = (0..<bench.size(5000)).flatMap { _ in
        var ends: [Int32] = [0, 0]
        guard socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &ends) == 0 else { fail(1, "too few descriptors") }
        return ends
    }
    let started: Chan<Void> = Chan(capacity: sockets.count)
    let reads: [Promise<Int>] = sockets.map { socket in
        co_async {
            try started.send(())
            var byte: UInt8 = 0
            return try co_nonblocking { read(socket, &byte, 1) }
        }
    }
    for _ in sockets { _ = try started.receive() }
    try co_delay(.milliseconds(50))
    for socket: Int32 in sockets { verify(write(socket, "x", 1), 1) }
    verify(try reads.reduce(0) { try $0 + $1.await() }, sockets.count)
    var usage: rusage = rusage()
    getrusage(RUSAGE_SELF.rawValue, &usage)
    return Figure(value: Double(usage.ru_maxrss) / 1024, unit: "MB")
}

/// Where a function is looked up: as any library would, which finds our replacement, or in the C library itself.
enum Place {
    case program, libc

    func function<Function>(_ name: String) -> Function {
        unsafeBitCast(dlsym(self == .libc ? dlopen("libc.so.6", RTLD_NOW) : nil, name), to: Function.self)
    }
}

func lockCalls(_ bench: Bench, in place: Place) -> Figure {
    typealias LockCall = @convention(c) (UnsafeMutablePointer<pthread_mutex_t>) -> Int32
    let lock: LockCall = place.function("pthread_mutex_lock")
    let unlock: LockCall = place.function("pthread_mutex_unlock")
    let pairs: Int = bench.size(5_000_000)
    var mutex: pthread_mutex_t = pthread_mutex_t()
    return measure(2 * pairs, "ns", expecting: pairs) {
        (0..<pairs).count { _ in lock(&mutex) == 0 && unlock(&mutex) == 0 }
    }
}

func readCalls(_ bench: Bench, in place: Place) -> Figure {
    let read: @convention(c) (Int32, UnsafeMutableRawPointer, Int) -> Int = place.function("read")
    let zeros: Int32 = open("/dev/zero", O_RDONLY)
    let calls: Int = bench.size(1_000_000)
    var byte: UInt8 = 0
    return measure(calls, "ns", expecting: calls) { (0..<calls).reduce(0) { sum, _ in sum + read(zeros, &byte, 1) } }
}
