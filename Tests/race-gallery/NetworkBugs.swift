import CoKitLinux
import CoTesting
import Foundation

extension Bug {
    static let onTheNetwork: [Bug] = [
        .coroutines("read-assumed-whole") { isMended in
            let listener = try TCPListener(host: "localhost", port: 0)
            co_launch { try listener.accept().write("hello") }
            let server = try TCPConnection.connect(host: "localhost", port: listener.address.port)
            let greeting = try isMended ? server.reader.exactly(5) : server.read(upTo: 5)
            try ensure(greeting == Data("hello".utf8), "only a part of the greeting was read")
        },
        .coroutines("retry-that-is-not-idempotent") { isMended in
            try? CoNetwork.allowResets(upTo: 1)  // The stress loop is on the real network, where this throws.
            let (bank, payments) = (try TCPListener(host: "localhost", port: 0), Shared<[String]>([]))
            let teller = co_launch {
                while true {
                    let customer = try bank.accept()
                    guard let order = try? customer.reader.line() else { continue }
                    payments.update { if !(isMended && $0.contains(order)) { $0.append(order) } }
                    try? customer.write("paid\n")
                }
            }
            defer { teller.cancel() }
            try co_retry(attempts: 2, backoff: CoBackoff(initial: .milliseconds(1), limit: .milliseconds(1))) {
                let connection = try TCPConnection.connect(host: "localhost", port: bank.address.port)
                try connection.write("order 17\n")
                _ = try connection.reader.line()
            }
            try ensure(payments.value.count == 1, "the order was paid twice")
        },
    ]
}
