import Foundation

/// Makes the events of a document, one piece of input at a time.
final class XMLEventSource: BatchSource {
    private let builder: EventBuilder = EventBuilder()
    private let parser: XMLPushParser
    private let nextPiece: () throws -> Data?

    /// `nextPiece` returns nil at the end of the input.
    init(url: URL?, nextPiece: @escaping () throws -> Data?) throws {
        parser = try XMLPushParser(url: url, isLenient: false, consumer: builder)
        self.nextPiece = nextPiece
    }

    func read(into events: inout [XMLEvent]) throws -> Bool {
        defer { events = exchange(&builder.events, with: []) }
        guard let piece: Data = try nextPiece() else {
            try parser.finish()
            return false
        }
        try piece.withUnsafeBytes(parser.parse)
        return true
    }
}

private final class EventBuilder: XMLConsumer {
    var events: [XMLEvent] = []
    private var text: [UInt8] = []
    private var openElements: [XMLEvent.Name] = []
    private var namespaces: [UnsafePointer<UInt8>: String] = [:]

    func start(_ rawName: XMLRawName, attributes raw: XMLRawAttributes, namespacesInScope: Int) {
        var attributes: [XMLEvent.Name: String] = [:]
        for index: Int in 0..<raw.count {
            attributes[name(raw[index].name)] = String(decoding: raw[index].value, as: UTF8.self)
        }
        let element: XMLEvent.Name = name(rawName)
        openElements.append(element)
        emit(.startElement(element, attributes: attributes))
    }

    func end() { emit(.endElement(openElements.removeLast())) }

    func add(text piece: UnsafeBufferPointer<UInt8>) { text.append(contentsOf: piece) }

    func add(aside: XMLEvent) { emit(aside) }

    /// All the text before `event` becomes one event.
    private func emit(_ event: XMLEvent) {
        if !text.isEmpty { events.append(.text(String(decoding: text, as: UTF8.self))) }
        text.removeAll(keepingCapacity: true)
        events.append(event)
    }

    private func name(_ raw: XMLRawName) -> XMLEvent.Name {
        guard let address: UnsafePointer<UInt8> = raw.namespace else { return XMLEvent.Name(String(xml: raw.local)) }
        if namespaces[address] == nil { namespaces[address] = String(xml: address) }
        return XMLEvent.Name(String(xml: raw.local), namespace: namespaces[address])
    }
}
