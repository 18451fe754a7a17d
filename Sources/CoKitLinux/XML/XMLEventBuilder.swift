import CLibXML2
import Foundation

/// Turns libxml2's callbacks into events, enforces the limits, and keeps the first failure.
final class XMLEventBuilder {
    /// libxml2's own limits for a tree, which it does not apply to callbacks.
    private static let maximumDepth: Int = 256
    private static let maximumTextLength: Int = Int(XML_MAX_TEXT_LENGTH)
    /// Entities and default attributes draw on a credit that input refills. The cap bounds one batch's memory.
    private static let maximumCredit: Int = 1 << 20
    private static let creditPerInputByte: Int = 16
    /// Expanding even an empty entity takes time.
    private static let costPerExpansion: Int = 16

    private(set) var failure: XMLSyntaxError?
    private let context: xmlParserCtxtPtr
    private let url: URL?
    private var events: [XMLEvent] = []
    private var text: [UInt8] = []
    private var cdataEndedInCarriageReturn: Bool = false
    private var openElements: [XMLEvent.Name] = []
    private var hasRoot: Bool = false
    private var hasInputEnded: Bool = false
    private var credit: Int = maximumCredit
    private var externalEntities: Set<String> = []
    /// By address: libxml2 keeps one copy of each for as long as the parser lives.
    private var namespaces: [UnsafePointer<xmlChar>: String] = [:]

    init(context: xmlParserCtxtPtr, url: URL?) {
        self.context = context
        self.url = url
    }

    /// `byteCount` is nil at the end of the input.
    func willParse(byteCount: Int?) {
        hasInputEnded = byteCount == nil
        credit = min(credit + (byteCount ?? 0) * Self.creditPerInputByte, Self.maximumCredit)
    }

    func takeEvents() -> [XMLEvent] {
        exchange(&events, with: [])
    }

    // MARK: Content

    func add(_ event: XMLEvent) {
        if !text.isEmpty {
            events.append(.text(String(decoding: text, as: UTF8.self)))
            text.removeAll(keepingCapacity: true)
        }
        cdataEndedInCarriageReturn = false
        events.append(event)
    }

    /// Each attribute is five pointers: local name, prefix, namespace, value and the value's end. Defaults come last.
    func startElement(
        _ localName: UnsafePointer<xmlChar>?, namespace: UnsafePointer<xmlChar>?,
        attributes fields: UnsafeBufferPointer<UnsafePointer<xmlChar>?>, defaultedCount: Int
    ) {
        guard openElements.count < Self.maximumDepth else {
            return fail("Elements are nested more than \(Self.maximumDepth) deep")
        }
        var attributes: [XMLEvent.Name: String] = [:]
        for first: Int in stride(from: 0, to: fields.count, by: 5) {
            guard let start: UnsafePointer<xmlChar> = fields[first + 3],
                let end: UnsafePointer<xmlChar> = fields[first + 4]
            else { continue }
            if first >= fields.count - defaultedCount * 5 { spend(end - start) }
            guard failure == nil else { return }
            attributes[name(fields[first], in: fields[first + 2])] = String(
                decoding: UnsafeBufferPointer(start: start, count: end - start), as: UTF8.self)
        }
        let element: XMLEvent.Name = name(localName, in: namespace)
        openElements.append(element)
        hasRoot = true
        add(.startElement(element, attributes: attributes))
    }

    func endElement() {
        if let element: XMLEvent.Name = openElements.popLast() { add(.endElement(element)) }
    }

    func addText(_ bytes: some Collection<UInt8>) {
        guard text.count + bytes.count <= Self.maximumTextLength else {
            return fail("A text is longer than \(Self.maximumTextLength) bytes")
        }
        text.append(contentsOf: bytes)
        cdataEndedInCarriageReturn = false
    }

    /// XML turns CRLF and CR into LF. The push parser leaves that undone in CDATA, which it may split anywhere.
    func addCDATA(_ bytes: UnsafeBufferPointer<UInt8>) {
        var followsCarriageReturn: Bool = cdataEndedInCarriageReturn
        guard followsCarriageReturn || bytes.contains(0x0D) else { return addText(bytes) }
        addText(
            bytes.compactMap { (byte: UInt8) -> UInt8? in
                defer { followsCarriageReturn = byte == 0x0D }
                return byte == 0x0A && followsCarriageReturn ? nil : byte == 0x0D ? 0x0A : byte
            })
        cdataEndedInCarriageReturn = followsCarriageReturn
    }

    private func name(_ localName: UnsafePointer<xmlChar>?, in address: UnsafePointer<xmlChar>?) -> XMLEvent.Name {
        guard let address: UnsafePointer<xmlChar> = address else { return XMLEvent.Name(String(xml: localName)) }
        if namespaces[address] == nil { namespaces[address] = String(xml: address) }
        return XMLEvent.Name(String(xml: localName), namespace: namespaces[address])
    }

    // MARK: Entities

    /// Declaring one is harmless, so only its use fails.
    func noteExternalEntity(named name: UnsafePointer<xmlChar>?) {
        externalEntities.insert(String(xml: name))
    }

    func willExpand(_ entity: xmlEntity?, named name: UnsafePointer<xmlChar>?) {
        if let entity: xmlEntity = entity { return spend(Int(entity.length)) }
        guard externalEntities.contains(String(xml: name)) else { return }
        fail("The entity '\(String(xml: name))' is external, and external entities are never read")
    }

    private func spend(_ byteCount: Int) {
        credit -= byteCount + Self.costPerExpansion
        if credit < 0 { fail("Entities or default attributes expand out of proportion to the document") }
    }

    // MARK: Failures

    func report(_ error: xmlError) {
        // A namespace name is only ever compared, so one that is not a tidy URI does no harm.
        guard error.level.rawValue >= XML_ERR_ERROR.rawValue, error.code != XML_WAR_NS_URI.rawValue else { return }
        // libxml2 calls a document that ends too soon "extra content".
        if hasInputEnded
            && [XML_ERR_DOCUMENT_END.rawValue, XML_ERR_DOCUMENT_EMPTY.rawValue].contains(UInt32(error.code))
        {
            checkComplete()
        }
        let message: String = error.message.map { String(cString: $0) } ?? "libxml2 error \(error.code)"
        fail(message.split(separator: "\n").joined(separator: " "))
    }

    func checkComplete() {
        if let element: XMLEvent.Name = openElements.last { fail("The document ends before </\(element.localName)>") }
        if !hasRoot { fail("The document ends before its root element") }
    }

    /// The position is in the document itself, also while an entity is being expanded.
    func fail(_ reason: String) {
        guard failure == nil else { return }
        let input: xmlParserInput? = context.pointee.inputNr > 0 ? context.pointee.inputTab[0]?.pointee : nil
        failure = XMLSyntaxError(url: url, line: Int(input?.line ?? 1), column: Int(input?.col ?? 1), reason: reason)
    }
}

extension String {
    init(xml text: UnsafePointer<xmlChar>?) {
        self = text.map { String(cString: $0) } ?? ""
    }
}
