/// The text of `--help`, made from the commands and options themselves.
enum Help {
    static func text(for command: Command?) -> [String] {
        guard let command else {
            return [
                "Usage: feedfetcher [--db PATH] COMMAND [OPTIONS]", "", "Fetch and read RSS, Atom and JSON feeds.", "",
                "Commands:",
            ]
                + table(Command.all.map { ("\($0.name) \($0.operands)", $0.summary) }) + options(Option.everywhere)
                + [
                    "",
                    "Each command has its own --help. The exit status is 0, 1 if anything failed, or 2 for wrong usage.",
                ]
        }
        let usage: String = "Usage: feedfetcher \(command.name) [OPTIONS] \(command.operands)"
        return [usage.trimmed ?? "", "", command.summary + "."] + options(command.options + Option.everywhere)
    }

    private static func options(_ options: [Option]) -> [String] {
        ["", "Options:"]
            + table(
                options.map { (option: Option) in
                    let names: String = (option.shortName.map { $0 + ", " } ?? "") + option.name
                    return (
                        "\(names) \(option.value ?? "")",
                        option.summary + (option.defaultValue.map { " (default: \($0))" } ?? "")
                    )
                })
    }

    private static func table(_ rows: [(term: String, meaning: String)]) -> [String] {
        let width: Int = rows.map(\.term.count).max() ?? 0
        return rows.map { "  " + $0.term + String(repeating: " ", count: width + 2 - $0.term.count) + $0.meaning }
    }
}
