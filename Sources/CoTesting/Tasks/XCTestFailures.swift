import Foundation

/// What a counterexample holds when one of XCTest's assertions failed.
struct FailedAssertion: Error, CustomStringConvertible {
    let text: String
    let location: String?

    var description: String { text + (location.map { " at \($0)" } ?? "") }
}

/// Returns false outside a run. For CCoTesting/xctest.c, as is the next.
@_silgen_name("cct_fail_run")
package func failRun(text: String, file: String?, line: Int) -> Bool {
    guard let run: Run = Run.current else { return false }
    run.fail(FailedAssertion(text: text, location: file.map { "\(URL(filePath: $0).lastPathComponent):\(line)" }))
    return true
}

/// A retained `Thread` that never starts.
@_cdecl("cct_make_thread_object")
package func makeThreadObject() -> UnsafeMutableRawPointer {
    Unmanaged.passRetained(Thread()).toOpaque()
}
