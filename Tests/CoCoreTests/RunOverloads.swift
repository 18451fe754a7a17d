import CoCore
import TestSupport
import Testing

extension Contract {
    /// The compiler must pick the form of a run that its caller means.
    @Suite struct RunOverloads {
        @Test func bodyThatReturnsAGenericCallsResultKeepsItsType() async {
            @Sendable func same<T>(_ body: () -> T) -> T { body() }
            await outside {
                let run = try co_run {
                    try co_pause()
                    return same { 1 }
                }
                let onPool = try co_run(on: CoPool.shared) {
                    try co_pause()
                    return try co_timeout(never) { 2 }
                }
                let simulated = try co_simulate {
                    try co_pause()
                    return try co_async { 3 }.await()
                }
                let nested = try co_run {
                    try co_pause()
                    return try co_run {
                        try co_pause()
                        return same { 4 }
                    }
                }
                checkEqual("\(run) \(onPool) \(simulated) \(nested)", "1 2 3 4")
            }
            await inTask {
                let entered = try await co_enter {
                    try co_pause()
                    return try co_await { 5 }
                }
                checkEqual("\(entered)", "5")
            }
        }

        @Test func launchMayBeTheOnlyStatementOfARunInAClosureThatReturnsVoid() async {
            let log = Log([])
            await outside { try co_run { co_launch { log.append("run") } } }
            await outside { try co_simulate { co_launch { log.append("simulate") } } }
            await outside { try co_run { co_launch_now { log.append("now") } } }
            await outside { try co_run(on: CoPool.shared) { co_launch { log.append("pool") } } }
            await inTask { try await co_enter { co_launch_now {} } }
            await outside {
                let handle = try co_run { co_launch {} }
                check(handle.isFinished)
            }
            #expect(log.value == ["run", "simulate", "now", "pool"])
        }

        @Test func runOfAGenericCallMayBeTheOnlyStatementOfAClosureThatReturnsVoid() async {
            let log = Log([])
            @Sendable func note() -> Int {
                log.append("ran")
                return 1
            }
            await outside { try co_run { try co_timeout(never) { note() } } }
            await outside { try co_simulate { co_shield { note() } } }
            await outside { try co_run(on: CoPool.shared) { note() } }
            await inTask { try await co_enter { note() } }
            #expect(log.value.count == 4)
        }
    }
}
