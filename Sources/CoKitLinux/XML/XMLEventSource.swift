import Foundation

/// Makes the events of a document, one piece of input at a time.
final class XMLEventSource: BatchSource {
    /// Of dense markup. Claiming a batch's room at once saves copying it as it grows.
    private static let usualBytesPerEvent: Int = 10

    private let builder: EventBuilder = EventBuilder()
    private let parser: XMLPushParser
    private let nextPiece: () throws -> Data?
    private var bytesLeft: Int?

    /// `nextPiece` returns nil at the end of the input. Knowing its `length` saves the read that would find the end.
    init(url: URL?, length: Int? = nil, nextPiece: @escaping () throws -> Data?) throws {
        parser = try XMLPushParser(url: url, isLenient: false, consumer: builder)
        self.nextPiece = nextPiece
        bytesLeft = length
    }

    func read(into events: inout [XMLEvent]) throws -> Bool {
        defer { events = exchange(&builder.events, with: []) }
        if let piece: Data = try nextPiece() {
            builder.events.reserveCapacity(piece.count / Self.usualBytesPerEvent)
            try piece.withUnsafeBytes(parser.parse)
            bytesLeft? -= piece.count
            if bytesLeft != 0 { return true }
        }
        try parser.finish()
        return false
    }
}

private final class EventBuilder: XMLConsumer {
    // Every callback touches these, and callbacks never overlap, so they go without run-time checks of that.
    @exclusivity(unchecked) var events: [XMLEvent] = []
    @exclusivity(unchecked) private var text: [UInt8] = []
    @exclusivity(unchecked) private var openElements: [XMLEvent.Name] = []
    @exclusivity(unchecked) private var namespaces: [UnsafePointer<UInt8>: String] = [:]
    /// Most names are in the same namespace as the one before, which saves hashing.
    @exclusivity(unchecked) private var lastNamespace: (address: UnsafePointer<UInt8>, uri: String)?

    func start(_ rawName: XMLRawName, attributes raw: XMLRawAttributes, namespacesInScope: Int) {
        var attributes: [XMLEvent.Name: String] = raw.isEmpty ? [:] : Dictionary(minimumCapacity: raw.count)
        for index: Int in 0..<raw.count {
            attributes.updateValue(String(decoding: raw[index].value, as: UTF8.self), forKey: name(raw[index].name))
        }
        let element: XMLEvent.Name = name(rawName)
        openElements.append(element)
        emit(.startElement(element, attributes: attributes))
    }

    func end() { emit(.endElement(openElements.removeLast())) }

    func add(text piece: UnsafeBufferPointer<UInt8>) { text.append(contentsOf: piece) }

    func add(aside: XMLEvent) { emit(aside) }

    /// All the text before `event` becomes one event.
    @inline(__always)
    private func emit(_ event: consuming XMLEvent) {
        if !text.isEmpty {
            events.append(.text(String(decoding: text, as: UTF8.self)))
            text.removeAll(keepingCapacity: true)
        }
        events.append(event)
    }

    private func name(_ raw: XMLRawName) -> XMLEvent.Name {
        XMLEvent.Name(String(xml: raw.local), namespace: raw.namespace.map(namespace))
    }

    private func namespace(at address: UnsafePointer<UInt8>) -> String {
        if let lastNamespace, lastNamespace.address == address { return lastNamespace.uri }
        let uri: String = namespaces[address] ?? String(xml: address)
        namespaces[address] = uri
        lastNamespace = (address, uri)
        return uri
    }
}
