import CLibXML2
import Foundation

/// Parses an XML document a piece at a time, on the calling thread, and tells a consumer what it reads.
///
/// It makes no string, so it suits a program that keeps little of a large document. ``XMLEvent`` is simpler to use, and
/// is built on it. Entities in the document expand within a limit, and nothing outside the document is ever read.
///
/// ```swift
/// let parser = try XMLPushParser(consumer: counter)
/// for piece in pieces { try piece.withUnsafeBytes(parser.parse) }
/// try parser.finish()
/// ```
public final class XMLPushParser {
    /// `xmlInitParser` must run once, before any two threads use the library.
    private static let initialization: Void = xmlInitParser()

    /// libxml2 copies what it is given, and counts it in 32 bits.
    private static let largestPush: Int = 1 << 20

    private let context: xmlParserCtxtPtr
    private let state: XMLParserState
    private var isParsing: Bool = false

    /// Makes a parser for one document, which keeps `consumer` alive. `url` is only for errors to name.
    ///
    /// A lenient parser accepts faults in namespaces, such as a prefix that nobody declared, and text of any length.
    /// Its caller must bound the size of the input.
    public init(url: URL? = nil, isLenient: Bool = false, consumer: any XMLConsumer) throws {
        Self.initialization
        var handler: xmlSAXHandler = .forwarding
        guard let context: xmlParserCtxtPtr = xmlCreatePushParserCtxt(&handler, nil, nil, 0, nil) else {
            throw CoError.outOfResources
        }
        self.context = context
        state = XMLParserState(context: context, url: url, isLenient: isLenient, consumer: consumer)
        // libxml2 hands `_private` on to the contexts in which it parses entities.
        context.pointee._private = Unmanaged.passUnretained(state).toOpaque()
        // Substituting entities is safe because the state never lets an external one be declared.
        // Without the last option libxml2 stops at 20 levels of entities. The state has limits in place of those lifted.
        xmlCtxtUseOptions(context, Int32(XML_PARSE_NOENT.rawValue | XML_PARSE_NONET.rawValue | XML_PARSE_HUGE.rawValue))
        cokit_xml_leave_expansion_to_us(context)
        if !isLenient { xmlDictSetLimit(context.pointee.dict, Int(XML_MAX_DICTIONARY_LIMIT)) }
    }

    deinit {
        // The document holds the entity declarations, and is not freed with its parser.
        xmlFreeDoc(context.pointee.myDoc)
        xmlFreeParserCtxt(context)
    }

    /// How many distinct names the document has used. Parsing slows down with the square of this, so a program that
    /// reads strangers' documents may give up past some thousands.
    public var nameCount: Int { Int(xmlDictSize(context.pointee.dict)) }

    /// Parses the next bytes, which may end anywhere.
    ///
    /// Throws ``XMLSyntaxError``, or what the consumer threw. Every later call then throws the same.
    public func parse(_ piece: UnsafeRawBufferPointer) throws {
        for start: Int in stride(from: 0, to: max(piece.count, 1), by: Self.largestPush) {
            try push(UnsafeRawBufferPointer(rebasing: piece[start...].prefix(Self.largestPush)))
        }
    }

    /// Ends the input, and throws if the document is not complete.
    public func finish() throws { try push(nil) }

    private func push(_ piece: UnsafeRawBufferPointer?) throws {
        precondition(!isParsing, "An XMLConsumer called the parser that was calling it")
        isParsing = true
        defer { isParsing = false }
        state.willParse(byteCount: piece?.count)
        if let failure: any Error = state.failure { throw failure }
        let status: Int32 = cokit_xml_parse_chunk(
            context, piece?.baseAddress, Int32(piece?.count ?? 0), piece == nil ? 1 : 0, context.pointee._private
        ) {
            guard let error: xmlError = $1?.pointee else { return }
            Unmanaged<XMLParserState>.fromOpaque($0!).takeUnretainedValue().report(error)
        }
        if context.pointee.wellFormed == 0 { state.fail("The document is not well formed (libxml2 error \(status))") }
        if piece == nil { state.checkComplete() }
        if let failure: any Error = state.failure { throw failure }
    }
}

extension XMLParserState {
    fileprivate static func of(_ context: UnsafeMutableRawPointer?) -> XMLParserState {
        Unmanaged.fromOpaque(context!.assumingMemoryBound(to: xmlParserCtxt.self).pointee._private)
            .takeUnretainedValue()
    }

    /// Does nothing once the document has failed, so that the rest of the piece reaches no consumer.
    ///
    /// The parser owns the state for as long as libxml2 runs, so a callback need not retain it.
    @inline(__always)
    fileprivate static func ifActive(_ context: UnsafeMutableRawPointer?, _ body: (XMLParserState) -> Void) {
        Unmanaged<XMLParserState>.fromOpaque(context!.assumingMemoryBound(to: xmlParserCtxt.self).pointee._private)
            ._withUnsafeGuaranteedRef { if !$0.hasFailed { body($0) } }
    }
}

extension xmlSAXHandler {
    /// With no `externalSubset` and no `resolveEntity`, libxml2 has no way to load a DTD.
    fileprivate static var forwarding: xmlSAXHandler {
        var handler: xmlSAXHandler = xmlSAXHandler()
        handler.initialized = XML_SAX2_MAGIC
        // libxml2's own callbacks keep the declared entities in an otherwise empty document.
        handler.startDocument = xmlSAX2StartDocument
        handler.internalSubset = xmlSAX2InternalSubset
        handler.entityDecl = { context, name, type, _, _, content in
            guard type == XML_INTERNAL_GENERAL_ENTITY.rawValue || type == XML_INTERNAL_PARAMETER_ENTITY.rawValue else {
                return XMLParserState.of(context).noteExternalEntity(named: name)
            }
            xmlSAX2EntityDecl(context, name, type, nil, nil, content)
        }
        // libxml2 answers a nil by looking the entity up itself, so one that is refused gets a harmless stand-in.
        handler.getEntity = {
            let entity: xmlEntityPtr? = xmlSAX2GetEntity($0, $1)
            return admits(entity, named: $1, in: $0) ? entity : xmlGetPredefinedEntity("gt")
        }
        handler.getParameterEntity = {
            let entity: xmlEntityPtr? = xmlSAX2GetParameterEntity($0, $1)
            return admits(entity, named: $1, in: $0) ? entity : nil
        }
        handler.startElementNs = { context, name, prefix, namespace, declared, _, count, defaultedCount, attributes in
            XMLParserState.ifActive(context) {
                $0.startElement(
                    XMLRawName(local: name!, prefix: prefix, namespace: namespace),
                    attributes: XMLRawAttributes(fields: attributes, count: Int(count)),
                    defaultedCount: Int(defaultedCount), declaredNamespaces: Int(declared))
            }
        }
        handler.endElementNs = { context, _, _, _ in XMLParserState.ifActive(context) { $0.endElement() } }
        handler.characters = { context, start, count in
            XMLParserState.ifActive(context) { $0.addText(UnsafeBufferPointer(start: start, count: Int(count))) }
        }
        handler.ignorableWhitespace = handler.characters
        handler.cdataBlock = { context, start, count in
            XMLParserState.ifActive(context) { $0.addCDATA(UnsafeBufferPointer(start: start, count: Int(count))) }
        }
        handler.comment = { context, text in
            XMLParserState.ifActive(context) { $0.add(aside: .comment(String(xml: text))) }
        }
        handler.processingInstruction = { context, target, data in
            XMLParserState.ifActive(context) {
                $0.add(aside: .processingInstruction(target: String(xml: target), data: String(xml: data)))
            }
        }
        return handler
    }
}

/// Whether the state accepts the cost of expanding an entity.
private func admits(_ entity: xmlEntityPtr?, named name: UnsafePointer<xmlChar>?, in context: UnsafeMutableRawPointer?)
    -> Bool
{
    let parser: xmlParserCtxtPtr = context!.assumingMemoryBound(to: xmlParserCtxt.self)
    XMLParserState.ifActive(context) {
        $0.willExpand(entity?.pointee, named: name, depth: cokit_xml_entity_depth(parser))
    }
    return !XMLParserState.of(context).hasFailed
}
