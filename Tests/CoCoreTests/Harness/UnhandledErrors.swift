import CoCore
import TestSupport

/// Holds every test to rule 5: what reaches `Coroutine.onUnhandledError` is exactly what the test announced.
enum UnhandledErrors {
    private struct Report {
        let error: any Error
        let coroutineName: String?

        func satisfies(_ expected: Report) -> Bool {
            isSame(error, expected.error) && (expected.coroutineName == nil || expected.coroutineName == coroutineName)
        }
    }

    private static let expected = Locked<[Report]>([])

    private static let seen: Locked<[Report]> = {
        let seen = Locked<[Report]>([])
        let previous = Coroutine.onUnhandledError
        Coroutine.onUnhandledError = { error, coroutine in
            seen.append(Report(error: error, coroutineName: coroutine?.name))
            if !isOurs(error) { previous(error, coroutine) }
        }
        return seen
    }()

    /// Announces that `error` will have been reported, once, by the end of this test.
    static func expect(_ error: any Error, from coroutineName: String? = nil) {
        expected.append(Report(error: error, coroutineName: coroutineName))
    }

    static func reset() {
        expected.set([])
        seen.set([])
    }

    static var areMissing: Bool { !compare().missing.isEmpty }

    static func verify(file: String, line: Int) {
        let (missing, surplus) = compare()
        for report in missing { fail("never reported: \(report)", file: file, line: line) }
        for report in surplus where isOurs(report.error) { fail("reported: \(report)", file: file, line: line) }
    }

    private static func isOurs(_ error: any Error) -> Bool { runsAlone || error is Boom }

    private static func compare() -> (missing: [Report], surplus: [Report]) {
        var surplus = seen.value
        var missing: [Report] = []
        for report in expected.value {
            if let index = surplus.firstIndex(where: { $0.satisfies(report) }) {
                surplus.remove(at: index)
            } else {
                missing.append(report)
            }
        }
        return (missing, surplus)
    }
}
