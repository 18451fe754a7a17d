import CLibXML2
import Foundation

/// Passes libxml2's callbacks on to a consumer, enforces the limits, and keeps the first failure.
final class XMLParserState {
    /// libxml2's own limits for a tree, which it does not apply to callbacks.
    private static let maximumDepth: Int = 256
    /// libxml2's own limit, which it raises for huge documents to more than a coroutine's stack may hold.
    private static let maximumEntityDepth: Int32 = 40
    /// Entities and default attributes draw on a credit that input refills. The cap bounds one batch's memory.
    private static let maximumCredit: Int = 1 << 20
    private static let creditPerInputByte: Int = 16
    /// Expanding even an empty entity takes time.
    private static let costPerExpansion: Int = 16

    // Every callback touches these, and callbacks never overlap, so they go without run-time checks of that.
    @exclusivity(unchecked) private(set) var failure: (any Error)?
    @exclusivity(unchecked) private var textLength: Int = 0
    @exclusivity(unchecked) private var cdataEndedInCarriageReturn: Bool = false
    @exclusivity(unchecked) private var openElements: [(name: UnsafePointer<xmlChar>, namespacesInScope: Int)] = []
    /// The input since the last event. libxml2 holds an unfinished tag or comment whole.
    @exclusivity(unchecked) private var unfinishedLength: Int = 0
    @exclusivity(unchecked) private var hasRoot: Bool = false
    private let context: xmlParserCtxtPtr
    private let url: URL?
    private let consumer: any XMLConsumer
    private let maximumTextLength: Int
    private let failingLevel: xmlErrorLevel
    private var hasInputEnded: Bool = false
    private var credit: Int = maximumCredit
    private var externalEntities: Set<String> = []

    init(context: xmlParserCtxtPtr, url: URL?, isLenient: Bool, consumer: any XMLConsumer) {
        self.context = context
        self.url = url
        self.consumer = consumer
        maximumTextLength = isLenient ? Int.max : Int(XML_MAX_TEXT_LENGTH)
        failingLevel = isLenient ? XML_ERR_FATAL : XML_ERR_ERROR
    }

    var hasFailed: Bool { failure != nil }

    /// `byteCount` is nil at the end of the input.
    func willParse(byteCount: Int?) {
        if hasInputEnded && byteCount != nil { fail("The document has ended already") }
        if unfinishedLength > maximumTextLength {
            fail("A tag, comment or declaration is longer than \(maximumTextLength) bytes")
        }
        hasInputEnded = byteCount == nil
        unfinishedLength += byteCount ?? 0
        credit = min(credit + (byteCount ?? 0) * Self.creditPerInputByte, Self.maximumCredit)
    }

    // MARK: Content

    func add(aside: XMLEvent) {
        endText()
        consumer.add(aside: aside)
    }

    func startElement(_ name: XMLRawName, attributes: XMLRawAttributes, defaultedCount: Int, declaredNamespaces: Int) {
        guard openElements.count < Self.maximumDepth else {
            return fail("Elements are nested more than \(Self.maximumDepth) deep", cause: .depth)
        }
        for index: Int in attributes.count - defaultedCount..<attributes.count { spend(attributes[index].value.count) }
        guard failure == nil else { return }
        endText()
        let namespaces: Int = (openElements.last?.namespacesInScope ?? 0) + declaredNamespaces
        openElements.append((name.local, namespaces))
        hasRoot = true
        do {
            try consumer.start(name, attributes: attributes, namespacesInScope: namespaces)
        } catch {
            failure = error
        }
    }

    func endElement() {
        guard openElements.popLast() != nil else { return }
        endText()
        do { try consumer.end() } catch { failure = error }
    }

    func addText(_ bytes: UnsafeBufferPointer<UInt8>) {
        textLength += bytes.count
        guard textLength <= maximumTextLength else { return fail("A text is longer than \(maximumTextLength) bytes") }
        consumer.add(text: bytes)
        (unfinishedLength, cdataEndedInCarriageReturn) = (0, false)
    }

    /// XML turns CRLF and CR into LF. The push parser leaves that undone in CDATA, which it may split anywhere.
    func addCDATA(_ bytes: UnsafeBufferPointer<UInt8>) {
        var followsCarriageReturn: Bool = cdataEndedInCarriageReturn
        guard followsCarriageReturn || bytes.baseAddress.flatMap({ memchr($0, 0x0D, bytes.count) }) != nil else {
            return addText(bytes)
        }
        bytes.compactMap { (byte: UInt8) -> UInt8? in
            defer { followsCarriageReturn = byte == 0x0D }
            return byte == 0x0A && followsCarriageReturn ? nil : byte == 0x0D ? 0x0A : byte
        }
        .withUnsafeBufferPointer(addText)
        cdataEndedInCarriageReturn = followsCarriageReturn
    }

    private func endText() { (textLength, unfinishedLength, cdataEndedInCarriageReturn) = (0, 0, false) }

    // MARK: Entities

    /// Declaring one is harmless, so only its use fails.
    func noteExternalEntity(named name: UnsafePointer<xmlChar>?) {
        externalEntities.insert(String(xml: name))
    }

    func willExpand(_ entity: xmlEntity?, named name: UnsafePointer<xmlChar>?, depth: Int32) {
        guard depth < Self.maximumEntityDepth else {
            return fail("Entities refer to each other in a loop, or too deeply", cause: .expansion)
        }
        if let entity: xmlEntity = entity { return spend(Int(entity.length)) }
        guard externalEntities.contains(String(xml: name)) else { return }
        fail("The entity '\(String(xml: name))' is external, and external entities are never read")
    }

    private func spend(_ byteCount: Int) {
        credit -= byteCount + Self.costPerExpansion
        if credit < 0 {
            fail("Entities or default attributes expand out of proportion to the document", cause: .expansion)
        }
    }

    // MARK: Failures

    func report(_ error: xmlError) {
        // A namespace name is only ever compared, so one that is not a tidy URI does no harm.
        guard error.level.rawValue >= failingLevel.rawValue, error.code != XML_WAR_NS_URI.rawValue else { return }
        // libxml2 calls a document that ends too soon "extra content".
        if hasInputEnded
            && [XML_ERR_DOCUMENT_END.rawValue, XML_ERR_DOCUMENT_EMPTY.rawValue].contains(UInt32(error.code))
        {
            checkComplete()
        }
        let message: String = error.message.map { String(cString: $0) } ?? "libxml2 error \(error.code)"
        fail(
            message.split(separator: "\n").joined(separator: " "),
            cause: cokit_xml_is_expansion_error(error.code) ? .expansion : .other)
    }

    func checkComplete() {
        if let name: UnsafePointer<xmlChar> = openElements.last?.name {
            fail("The document ends before </\(String(xml: name))>")
        }
        if !hasRoot { fail("The document ends before its root element") }
    }

    /// The position is in the document itself, also while an entity is being expanded.
    func fail(_ reason: String, cause: XMLSyntaxError.Cause = .other) {
        guard failure == nil else { return }
        let input: xmlParserInput? = context.pointee.inputNr > 0 ? context.pointee.inputTab[0]?.pointee : nil
        failure = XMLSyntaxError(
            url: url, line: Int(input?.line ?? 1), column: Int(input?.col ?? 1), reason: reason, cause: cause)
    }
}

extension String {
    init(xml text: UnsafePointer<xmlChar>?) {
        self = text.map { String(cString: $0) } ?? ""
    }
}
