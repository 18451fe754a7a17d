import Foundation

/// Unbuffered, so that the line survives a crash.
func say(_ line: String) {
    FileHandle.standardOutput.write(Data("\(line)\n".utf8))
}

/// Sets a soft limit and returns the one before it.
@discardableResult func setLimit(_ resource: __rlimit_resource, to value: rlim_t) -> rlim_t {
    var limit = rlimit()
    getrlimit(Int32(resource.rawValue), &limit)
    let previous = exchange(&limit.rlim_cur, with: value)
    precondition(setrlimit(Int32(resource.rawValue), &limit) == 0)
    return previous
}

/// "ok", or what `body` threw.
func outcome(of body: () throws -> Void) -> String {
    do {
        try body()
        return "ok"
    } catch {
        return "\(error)"
    }
}
