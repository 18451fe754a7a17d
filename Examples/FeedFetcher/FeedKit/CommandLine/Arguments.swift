/// A command line, split into its command, options and operands. Options may stand anywhere until `--`.
struct Arguments: Sendable {
    /// Nil only when the user asked for general help.
    private(set) var command: Command?
    private(set) var operands: [String] = []
    private var values: [Option: String] = [:]

    init(_ words: [String]) throws {
        var rest: ArraySlice<String> = words[...]
        var optionsEnded: Bool = false
        while let word: String = rest.popFirst() {
            if !optionsEnded && word == "--" {
                optionsEnded = true
            } else if !optionsEnded && word.hasPrefix("-") && word != "-" {
                try readOption(word, from: &rest)
            } else if command != nil {
                operands.append(word)
            } else if word == "help" {
                values[.help] = ""
            } else {
                command = Command.all.first { $0.name == word }
                if command == nil { throw UsageError(unknown: "command", word, among: Command.all.map(\.name)) }
            }
        }
        if !has(.help) { try checkAgainstCommand() }
    }

    func has(_ option: Option) -> Bool { values[option] != nil }

    subscript(option: Option) -> String? { values[option] ?? option.defaultValue }

    func error(_ message: String) -> UsageError { UsageError(message: message, command: command?.name) }

    private mutating func readOption(_ word: String, from rest: inout ArraySlice<String>) throws {
        let name: String = String(word.prefix { $0 != "=" })
        let attached: String? = name == word ? nil : String(word.dropFirst(name.count + 1))
        let known: [Option] = Option.everywhere + (command?.options ?? Command.all.flatMap(\.options))
        guard let option: Option = known.first(where: { $0.name == name || $0.shortName == name }) else {
            throw UsageError(unknown: "option", name, among: known.map(\.name), command: command?.name)
        }
        guard let placeholder: String = option.value else {
            guard attached == nil else { throw error("\(name) takes no value") }
            return values[option] = ""
        }
        guard let value: String = attached ?? rest.popFirst(), !value.isEmpty else {
            throw error("\(name) needs a value: \(name) \(placeholder)")
        }
        values[option] = value
    }

    private func checkAgainstCommand() throws {
        guard let command else {
            throw error("a command is needed: \(Command.all.map(\.name).joined(separator: ", "))")
        }
        if let stray: Option = values.keys.first(where: { !(Option.everywhere + command.options).contains($0) }) {
            throw error("\(command.name) has no option \(stray.name)")
        }
        guard operands.count >= command.operandCount.lowerBound else {
            throw error("\(command.name) needs \(command.operands)")
        }
        if let extra: String = operands.dropFirst(command.operandCount.upperBound).first {
            throw error("unexpected argument '\(extra)'")
        }
    }
}
