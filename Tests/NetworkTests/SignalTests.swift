import CoKitLinux
import Foundation
import TestSupport
import Testing

/// Signals belong to the whole process, so each test that raises one has a process of its own.
@Suite struct SignalTests {
    @Test func everyChannelGetsTheSignalsThatItAskedFor() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine {
                let (both, one) = (try co_signals(SIGUSR1, SIGINT), try co_signals(SIGINT))
                kill(getpid(), SIGUSR1)
                try #require(both.receive() == SIGUSR1)
                kill(getpid(), SIGINT)
                try #require([both.receive(), one.receive()] == [SIGINT, SIGINT])
                both.close()
                kill(getpid(), SIGINT)
                try #require(one.receive() == SIGINT)
            }
        }
    }

    @Test func closingRestoresTheSignalEvenWithSomeUnread() async {
        await #expect(processExitsWith: .signal(SIGTERM)) {
            try await inCoroutine {
                let signals = try co_signals(SIGTERM)
                kill(getpid(), SIGTERM)
                try poll { signals.count == 1 }
                signals.close()
                kill(getpid(), SIGTERM)
                try co_delay(.seconds(30))
            }
        }
    }

    /// Only a program that starts with a signal blocked has it blocked in every thread.
    @Test func signalThatEveryThreadBlocksIsCaughtAndStaysBlocked() async throws {
        try await inCoroutine {
            let probe = try CoProcess.run(["env", "--block-signal=USR2", builtExecutable("process-probe").path])
            #expect(probe.status == 0 && probe.output == Data("caught\npending\ncaught\n".utf8))
        }
    }

    @Test(arguments: [SIGKILL, SIGSEGV, 0, -1, 1000]) func uncatchableSignalIsRefused(number: Int32) {
        let error = #expect(throws: SystemCallError.self) { try co_signals(number) }
        #expect(error?.description == "cannot catch signal \(number): Invalid argument")
    }
}
