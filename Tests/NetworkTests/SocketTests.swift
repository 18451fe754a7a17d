import CoKitLinux
import Foundation
import TestSupport
import Testing

@Suite struct SocketTests {
    private func connectedPair(listen: String = "127.0.0.1", dial: String? = nil) throws -> (
        TCPConnection, TCPConnection
    ) {
        let listener = try TCPListener(host: listen, port: 0)
        return (try TCPConnection.connect(host: dial ?? listen, port: listener.address.port), try listener.accept())
    }

    @Test(arguments: ["127.0.0.1", "localhost"] + (hasIPv6 ? ["::1"] : []))
    func halfClosedConnectionStillReads(host: String) async throws {
        try await inCoroutine {
            let (client, server) = try connectedPair(listen: host)
            #expect(client.localAddress == server.remoteAddress && client.remoteAddress == server.localAddress)
            #expect(client.remoteAddress.description.hasPrefix(host == "::1" ? "[::1]:" : "127.0.0.1:"))
            try client.write("question")
            try client.closeWrite()
            #expect(try server.read(upTo: 1) == Data("q".utf8))
            #expect(try server.read(upTo: .max) == Data("uestion".utf8))
            #expect(try server.read() == nil)
            try server.write([1, 2, 3] as [UInt8])
            server.close()
            #expect(try client.read() == Data([1, 2, 3]))
            #expect(try client.read() == nil)
        }
    }

    @Test(arguments: [false, true]) func echoesMoreThanTheBuffersHold(onQueue: Bool) async throws {
        try await inCoroutine {
            let scheduler: any CoroutineScheduler = onQueue ? DispatchQueue(label: "echo") : CoPool(threads: 2)
            let (client, server) = try connectedPair()
            let sent = patternedData(count: 16_000_000)
            let echo = co_async(on: scheduler) {
                while let data = try server.read(upTo: 100_000) { try server.write(data) }
                server.close()
            }
            let writer = co_async(on: scheduler) {
                try client.write(sent)
                try client.closeWrite()
            }
            var received = Data()
            while let data = try client.read() { received += data }
            _ = try co_await(echo, writer)
            #expect(received == sent)
        }
    }

    @Test func closingWakesEveryWaiter() async throws {
        try await inCoroutine {
            let listener = try TCPListener(host: "127.0.0.1", port: 0)
            let (client, server) = try connectedPair()
            let waiters: [Promise<Void>] = [
                co_async { _ = try listener.accept() }, co_async { _ = try listener.accept() },
                co_async { _ = try client.read() }, co_async { while true { try client.write(Data(count: 1 << 20)) } },
            ]
            try co_delay(.milliseconds(10))
            DispatchQueue.global().async {
                listener.close()
                client.close()
            }
            for waiter in waiters { #expect(throws: CoError.closed) { try waiter.await() } }
            #expect(throws: CoError.closed) { try client.closeWrite() }
            withExtendedLifetime(server) {}
        }
    }

    @Test func portIsFreeForWhoeverACloseWakes() async throws {
        struct Inline: CoroutineScheduler {
            func scheduleTask(_ task: @escaping @Sendable () -> Void) { task() }
        }
        try await inCoroutine {
            let listener = try TCPListener(host: "127.0.0.96", port: 0)
            let again = co_async(on: Inline()) {
                #expect(throws: CoError.closed) { try listener.accept() }
                return try TCPListener(host: listener.address.host, port: listener.address.port).address
            }
            listener.close()
            #expect(try again.await() == listener.address)
        }
    }

    /// A process that another thread is starting holds a copy of every descriptor until its `exec`.
    @Test(arguments: [false, true]) func listeningEndsThoughACopyIsOpen(byRelease: Bool) async throws {
        try await inCoroutine {
            var listener: TCPListener? = try TCPListener(host: "127.0.0.97", port: 0)
            let address = try #require(listener).address
            let original = (0..<getdtablesize()).first { descriptor in
                var (raw, size) = (sockaddr(), socklen_t(16))
                guard getsockname(descriptor, &raw, &size) == 0, raw.sa_family == AF_INET else { return false }
                let place = unsafeBitCast(raw, to: sockaddr_in.self)
                return place.sin_addr.s_addr == inet_addr(address.host) && place.sin_port == address.port.bigEndian
            }
            let copy = fcntl(try #require(original), F_DUPFD_CLOEXEC, 0)
            defer { close(copy) }
            if byRelease { listener = nil } else { listener?.close() }
            let refused = #expect(throws: SystemCallError.self) {
                try TCPConnection.connect(host: address.host, port: address.port)
            }
            #expect(refused?.code == ECONNREFUSED)
            _ = try TCPListener(host: address.host, port: address.port)
        }
    }

    @Test func readThatTimesOutLosesNothing() async throws {
        try await inCoroutine {
            let (client, server) = try connectedPair()
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(5)) { try client.read() } }
            try server.write("kept")
            #expect(throws: CoError.timedOut) { try co_timeout(.zero) { try client.read() } }
            #expect(try client.read() == Data("kept".utf8))
        }
    }

    @Test func writingToAClosedPeerThrowsAndRaisesNoSignal() async {
        await #expect(processExitsWith: .success) {
            signal(SIGPIPE, SIG_DFL)
            try await inCoroutine {
                var none = sigset_t()
                pthread_sigmask(SIG_SETMASK, &none, nil)
                let (client, server) = try SocketTests().connectedPair()
                server.close()
                let error = try #require(throws: SystemCallError.self) { while true { try client.write("x") } }
                try #require(error.description == "cannot write to \(client.remoteAddress): Broken pipe")
            }
        }
    }

    @Test func failuresNameTheAddressAndTheCause() async throws {
        try await inCoroutine {
            let unused = try unusedAddress()
            let refused = #expect(throws: SystemCallError.self) {
                try TCPConnection.connect(host: unused.host, port: unused.port)
            }
            #expect(refused?.description == "cannot connect to \(unused): Connection refused")
            let listener = try TCPListener(host: "127.0.0.1", port: 0)
            let taken = #expect(throws: SystemCallError.self) {
                try TCPListener(host: "127.0.0.1", port: listener.address.port)
            }
            #expect(taken?.code == EADDRINUSE)
            for host in [unresolvableHost, "", "127.0.0.1\0.other"] {
                let error = #expect(throws: SystemCallError.self) {
                    try TCPConnection.connect(host: host, port: listener.address.port)
                }
                #expect(error?.description.hasPrefix("cannot resolve") == true)
            }
            listener.close()
        }
    }

    @Test func connectingPassesOverDeadAndSilentAddresses() async throws {
        try await inCoroutine {
            // With its queue full, a listener ignores further attempts, as an unreachable host would.
            let silent = try unusedAddress(host: "127.0.0.98")
            let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
            defer { close(descriptor) }
            var raw = sockaddr_in()
            (raw.sin_family, raw.sin_port) = (sa_family_t(AF_INET), silent.port.bigEndian)
            raw.sin_addr.s_addr = inet_addr(silent.host)
            var generic = unsafeBitCast(raw, to: sockaddr.self)
            try #require(bind(descriptor, &generic, 16) == 0 && listen(descriptor, 0) == 0)
            let filler = try TCPConnection.connect(host: silent.host, port: silent.port)
            try co_wait(readable: descriptor)

            let live = try TCPListener(host: "127.0.0.1", port: 0)
            let dead = try unusedAddress()
            #expect(try TCPDialer.connect(toAnyOf: [dead, silent, live.address]).remoteAddress == live.address)
            #expect(throws: SystemCallError.self) { try TCPDialer.connect(toAnyOf: [dead, dead]) }
            withExtendedLifetime((filler, live)) {}
        }
    }

    @Test func listenerOutlastsAShortageOfDescriptors() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine {
                let listener = try TCPListener(host: "127.0.0.1", port: 0)
                let client = try TCPConnection.connect(host: "127.0.0.1", port: listener.address.port)
                try waitForDispatchToOpenItsDescriptors()
                // Below every free number. A hoard would not do: other threads open and close files of their own.
                let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
                try #require(setrlimit(resource, [rlimit(rlim_cur: 3, rlim_max: 64)]) == 0)
                let accepted = co_async { try listener.accept() }
                try co_delay(.milliseconds(50))
                let waited = accepted.isPending
                let request = HTTPClient().co_get(URL(string: "http://\(listener.address)/")!)
                let reason = try failure(of: request).reason
                try #require(setrlimit(resource, [rlimit(rlim_cur: 64, rlim_max: 64)]) == 0)
                try #require(waited)
                try #require(accepted.await().remoteAddress == client.localAddress)
                try #require(reason.contains("Too many open files"))
            }
        }
    }
}
