// An async program drives a synchronous C parser that waits for the network, and no thread blocks.
import CoKitLinux

let listener: TCPListener = try TCPListener(host: "127.0.0.1", port: 0)

/// The parser runs on the main actor, which is free for other work whenever the parser waits.
@MainActor func fetchTitles() async throws -> [String] {
    try await co_enter {
        try TitleParser(reading: TCPConnection.connect(host: "127.0.0.1", port: listener.address.port)).parse()
    }
}

/// Plays the server: accepts a connection, and sends a feed up to the middle of a word.
@MainActor func sendFirstHalf() async throws -> TCPConnection {
    try await co_enter {
        let connection: TCPConnection = try listener.accept()
        try connection.write("<feed><title>High tide</title><title>Fog in the har")
        return connection
    }
}

async let titles: [String] = fetchTitles()
let slow: TCPConnection = try await sendFirstHalf()
print("the main actor is free while the parser waits")
try await co_enter { try slow.write("bour</title></feed>") }
slow.close()
print(try await titles)

// Cancelling the Task ends the read, and the parser returns through its own clean-up.
let impatient: Task<[String], any Error> = Task { try await fetchTitles() }
let stalled: TCPConnection = try await sendFirstHalf()
impatient.cancel()
do {
    print(try await impatient.value)
} catch is CancellationError {
    print("cancelled in the middle of a feed")
}
stalled.close()
