import CCoCore

extension Coroutine {
    /// Runs `body`, and meanwhile traces all the coroutines of the process, and the Tasks on its pools, into a file
    /// that Perfetto opens. Any code may call it, and traces may overlap.
    ///
    /// The file is replaced, and is complete when this returns or throws. If it cannot be created, this throws
    /// ``CoError/misuse`` and does not run `body`. If a later write fails, this throws ``CoError/outOfResources``,
    /// unless `body` has thrown.
    public static func trace<T>(to path: String, _ body: () throws -> T) throws -> T {
        guard !path.utf8.contains(0) else { throw CoError.misuse.because("the path of a trace cannot hold a NUL") }
        var failure: Int32 = 0
        guard let trace = cco_trace_begin(path, &failure) else {
            throw CoError.misuse.because("cannot write a trace to \(path): \(explain(failure))")
        }
        let value: T = try {
            defer { failure = cco_trace_end(trace) }
            return try body()
        }()
        guard failure == 0 else {
            throw CoError.outOfResources.because("the trace in \(path) is cut short: \(explain(failure))")
        }
        return value
    }
}

private func explain(_ failure: Int32) -> String {
    String(cString: cco_trace_explain(failure))
}
