import Foundation

/// Why an XML document was refused, and where.
public struct XMLSyntaxError: Error, Equatable, CustomStringConvertible, LocalizedError {
    /// Tells the limits that no repair of the document would satisfy from the other faults.
    public enum Cause: Sendable {
        /// Elements are nested too deeply.
        case depth
        /// Entities or default attributes expand too far, or in a loop.
        case expansion
        /// Any other fault.
        case other
    }

    /// The file, or nil if the document came from memory.
    public let url: URL?
    /// The line that the parser had reached, counted from 1.
    public let line: Int
    /// The column that the parser had reached, counted from 1.
    public let column: Int
    /// What is wrong, in words.
    public let reason: String
    /// What kind of fault it is.
    public let cause: Cause

    /// The place and the reason on one line.
    public var description: String {
        "\(url?.path ?? "XML"), line \(line), column \(column): \(reason)"
    }

    /// The same as ``description``.
    public var errorDescription: String? { description }
}
