import Foundation

/// One step through an XML document.
///
/// ```swift
/// let events = XMLEvent.co_parse(contentsOf: url)
/// while let event = try events.next() {
///     if case .startElement("link", let attributes) = event { print(attributes["href"] ?? "") }
/// }
/// ```
public enum XMLEvent: Equatable, Sendable {
    /// A start tag. Namespace declarations are not among its attributes.
    case startElement(Name, attributes: [Name: String])
    /// An end tag. An empty element gives a start and an end.
    case endElement(Name)
    /// All the text up to the next event, with references replaced, CDATA sections merged in and white space kept.
    case text(String)
    /// The inside of a comment.
    case comment(String)
    /// A processing instruction, such as a link to a style sheet.
    case processingInstruction(target: String, data: String)

    /// The name of an element or attribute. The prefix that the document chose for its namespace plays no part.
    ///
    /// A string literal is a name in no namespace.
    public struct Name: Hashable, Sendable, ExpressibleByStringLiteral, CustomStringConvertible {
        /// The part after the prefix.
        public let localName: String
        /// The URI of the namespace, or nil for none.
        public let namespace: String?

        /// A name in a namespace, or in none.
        public init(_ localName: String, namespace: String? = nil) {
            self.localName = localName
            self.namespace = namespace
        }

        /// A name in no namespace.
        public init(stringLiteral localName: String) {
            self.init(localName)
        }

        /// The local name, after the namespace in braces if there is one.
        public var description: String { (namespace.map { "{\($0)}" } ?? "") + localName }

        /// Hashes the local name only, since a namespace can be long and is shared by many names.
        public func hash(into hasher: inout Hasher) {
            hasher.combine(localName)
        }
    }

    /// The events of a document, parsed as they are asked for.
    ///
    /// Input that is malformed, truncated or past a limit throws ``XMLSyntaxError``, after the events before the fault.
    /// Nothing outside the document is ever read.
    ///
    /// A coroutine waits while each piece is parsed; any other consumer parses on its own thread. Cancelling or
    /// releasing the generator stops the parsing.
    public static func co_parse(_ data: Data) -> Generator<XMLEvent> {
        .reading {
            var rest: Data = data
            return try XMLEventSource(url: nil, length: data.count) {
                defer { rest = rest.dropFirst(FileReader.pieceSize) }
                return rest.isEmpty ? nil : rest.prefix(FileReader.pieceSize)
            }
        }
    }

    /// The events of a file or pipe, read and parsed as they are asked for. Errors are as for `co_parse(_:)`.
    ///
    /// A coroutine waits for each piece; any other consumer reads on its own thread. Cancelling or releasing the
    /// generator closes the file without reading the rest.
    public static func co_parse(contentsOf url: URL) -> Generator<XMLEvent> {
        .reading {
            let file: FileReader = try FileReader(url)
            return try XMLEventSource(url: url) { try file.read() }
        }
    }
}
