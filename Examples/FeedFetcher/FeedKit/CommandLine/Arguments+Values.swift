import Foundation

/// What the options mean.
extension Arguments {
    private static let largestSizeInMB: Int = 512

    func count(_ option: Option, atLeast minimum: Int) throws -> Int {
        guard let count: Int = self[option].flatMap({ Int($0) }), count >= minimum else {
            throw invalid(option, expected: "a whole number, \(minimum) or more")
        }
        return count
    }

    func concurrency() throws -> Concurrency {
        Concurrency(jobs: try count(.jobs, atLeast: 1), perHost: try count(.perHost, atLeast: 1))
    }

    func downloader() throws -> Downloader {
        guard let seconds: Double = self[.timeout].flatMap({ Double($0) }), seconds > 0, seconds <= 1e9 else {
            throw invalid(.timeout, expected: "a number of seconds above 0")
        }
        return Downloader(timeout: .seconds(seconds), maximumSize: try maximumSize())
    }

    /// A bare number is MB as far as MB go, and bytes from there on, since no feed fits in fewer.
    func maximumSize() throws -> Int {
        let text: String = self[.maxSize]?.lowercased().filter { $0 != " " } ?? ""
        let digits: Substring = text.prefix { !$0.isLetter }
        let number: Double = Double(digits) ?? 0
        let unit: Double
        switch text.dropFirst(digits.count) {
        case "b": unit = 1
        case "k", "kb", "kib": unit = 0x1p10
        case "m", "mb", "mib": unit = 0x1p20
        case "": unit = number <= Double(Self.largestSizeInMB) ? 0x1p20 : 1
        default: unit = 0
        }
        guard (1...Double(Self.largestSizeInMB << 20)).contains(number * unit) else {
            throw invalid(.maxSize, expected: "a size such as 500KB or 8MB, up to \(Self.largestSizeInMB)MB")
        }
        return Int(number * unit)
    }

    /// Reads the file that the first operand names, and names it in any error.
    func readFile<Value>(_ parse: (Document) throws -> Value) throws -> Value {
        let limit: Int = try maximumSize()
        do {
            return try parse(try LocalFile.read(operands[0], maximumSize: limit))
        } catch {
            throw Failure("\(operands[0]): \(Failure.reason(for: error))")
        }
    }

    func withStore<Value>(_ body: (Store) throws -> Value) throws -> Value {
        try Store.open(self[.database] ?? Self.defaultDatabase, body)
    }

    /// For a command that changes nothing, and so must not leave a database behind a mistyped path.
    func withStoreForReading<Value>(_ body: (Store) throws -> Value) throws -> Value {
        let path: String = self[.database] ?? Self.defaultDatabase
        return try Store.open(path, onlyReading: true) { (store: Store) in
            if try !store.ask({ $0.exists }) {
                Console.report("there is no database at \(path); 'fetch', 'add' and 'import' create it")
            }
            return try body(store)
        }
    }

    /// The XDG specification says to ignore a relative path.
    private static var defaultDatabase: String {
        let environment: [String: String] = ProcessInfo.processInfo.environment
        let home: String = environment["HOME"]?.trimmed ?? NSHomeDirectory()
        let data: String? = environment["XDG_DATA_HOME"].flatMap { $0.hasPrefix("/") ? $0 : nil }
        return (data ?? home + "/.local/share") + "/feedfetcher/feeds.db"
    }

    func invalid(_ option: Option, expected: String) -> UsageError {
        error("\(option.name) must be \(expected), not '\(self[option] ?? "")'")
    }
}
