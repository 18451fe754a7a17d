/// A flag of the command line.
struct Option: Sendable, Hashable {
    let name: String
    var shortName: String?
    /// What help calls its value. Nil for a flag that takes none.
    var value: String?
    var defaultValue: String?
    let summary: String

    static let help: Option = Option(name: "--help", shortName: "-h", summary: "Show help")
    static let database: Option = Option(
        name: "--db", value: "PATH", summary: "The database (default: $XDG_DATA_HOME/feedfetcher/feeds.db)")
    static let json: Option = Option(name: "--json", summary: "Print one JSON array")
    static let limit: Option = Option(
        name: "--limit", value: "N", defaultValue: "50", summary: "At most N items; 0 is all")
    static let unread: Option = Option(name: "--unread", summary: "Only unread items")
    static let feed: Option = Option(
        name: "--feed", value: "FEED", summary: "The items of one feed: its URL, file, id or title")
    static let search: Option = Option(
        name: "--search", value: "TEXT", summary: "Only items with TEXT in their title, author, categories or text")
    static let since: Option = Option(
        name: "--since", value: "TIME", summary: "Only items from TIME on: a date, or an age such as 12h or 7d")
    static let olderThan: Option = Option(
        name: "--older-than", value: "TIME", summary: "The items from before TIME: a date, or an age such as 90d")
    static let all: Option = Option(name: "--all", summary: "Every item")
    static let jobs: Option = Option(name: "--jobs", value: "N", defaultValue: "64", summary: "Downloads at once")
    static let perHost: Option = Option(
        name: "--per-host", value: "N", defaultValue: "6", summary: "Downloads at once from one host")
    static let timeout: Option = Option(
        name: "--timeout", value: "SECONDS", defaultValue: "20", summary: "Time for a whole request")
    static let maxSize: Option = Option(
        name: "--max-size", value: "SIZE", defaultValue: "32MB",
        summary: "Largest document after decompression, as 500KB or 8MB")
    static let quiet: Option = Option(
        name: "--quiet", shortName: "-q", summary: "Report only failures, and each only once")

    static let everywhere: [Option] = [.database, .help]
    static let downloading: [Option] = [.jobs, .perHost, .timeout, .maxSize, .quiet]
}
