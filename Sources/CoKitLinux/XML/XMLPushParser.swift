import CLibXML2
import Foundation

/// Feeds a document to libxml2 a piece at a time. Nothing suspends inside libxml2, whose state is partly per thread.
///
/// This is the package's one driver of libxml2's XML parser, so every reader has the same rules for entities: those
/// in the document expand within a credit, and nothing outside it is ever read.
package final class XMLPushParser {
    /// `xmlInitParser` must run once, before any two threads use the library.
    private static let initialization: Void = xmlInitParser()

    private let context: xmlParserCtxtPtr
    private let state: XMLParserState

    /// A lenient parser accepts faults in namespaces, such as a prefix that nobody declared, and text of any length.
    /// Its caller must bound the size of the input.
    package init(url: URL?, isLenient: Bool, consumer: any XMLConsumer) throws {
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
        let options: UInt32 = XML_PARSE_NOENT.rawValue | XML_PARSE_NONET.rawValue
        xmlCtxtUseOptions(context, Int32(isLenient ? options | XML_PARSE_HUGE.rawValue : options))
    }

    deinit {
        // The document holds the entity declarations, and is not freed with its parser.
        xmlFreeDoc(context.pointee.myDoc)
        xmlFreeParserCtxt(context)
    }

    /// How many distinct names the document has used. libxml2 slows down with the square of this.
    package var nameCount: Int { Int(xmlDictSize(context.pointee.dict)) }

    /// Throws ``XMLSyntaxError``, or what the consumer threw.
    package func parse(_ piece: UnsafeRawBufferPointer) throws {
        state.willParse(byteCount: piece.count)
        try push(piece)
    }

    /// The same, but faster, for a piece of a document that the caller has found to be valid UTF-8. See ``XMLLongText``.
    package func parse(validUTF8 piece: UnsafeBufferPointer<UInt8>) throws {
        state.willParse(byteCount: piece.count)
        var position: Int = 0
        while let text: XMLLongText = XMLLongText.first(in: piece, from: position) {
            try push(UnsafeRawBufferPointer(UnsafeBufferPointer(rebasing: piece[position..<text.start])))
            position = text.start
            // libxml2 rescans an unfinished construct at each push, so after one wrong guess it gets all the rest.
            guard isWaiting(in: text.isCDATA ? XML_PARSER_CDATA_SECTION : XML_PARSER_CONTENT) else { break }
            let used: UnsafeBufferPointer<UInt8> = text.read { state.addText($0) }
            context.pointee.input.pointee.line += Int32(used.newlineCount)
            position += used.count
        }
        try push(UnsafeRawBufferPointer(UnsafeBufferPointer(rebasing: piece[position...])))
    }

    /// Ends the input, and throws if the document is not complete.
    package func finish() throws {
        state.willParse(byteCount: nil)
        try push(nil)
    }

    /// Whether libxml2 has read all that it was given, as UTF-8, and would take the next byte as part of `place`.
    /// It weighs a DTD's entities against the bytes that it has seen, so with a DTD it must see them all.
    private func isWaiting(in place: xmlParserInputState) -> Bool {
        let input: xmlParserInputPtr = context.pointee.input
        return context.pointee.instate == place && input.pointee.cur == input.pointee.end
            && input.pointee.buf?.pointee.encoder == nil && context.pointee.myDoc?.pointee.intSubset == nil
    }

    private func push(_ piece: UnsafeRawBufferPointer?) throws {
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
        handler.getEntity = { admit(xmlSAX2GetEntity($0, $1), named: $1, in: $0) }
        handler.getParameterEntity = { admit(xmlSAX2GetParameterEntity($0, $1), named: $1, in: $0) }
        handler.startElementNs = { context, name, prefix, namespace, _, _, attributeCount, defaultedCount, attributes in
            XMLParserState.ifActive(context) {
                $0.startElement(
                    XMLRawName(local: name!, prefix: prefix, namespace: namespace),
                    attributes: XMLRawAttributes(fields: attributes, count: Int(attributeCount)),
                    defaultedCount: Int(defaultedCount))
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

/// Lets libxml2 have an entity only while the state accepts the cost of expanding it.
private func admit(_ entity: xmlEntityPtr?, named name: UnsafePointer<xmlChar>?, in context: UnsafeMutableRawPointer?)
    -> xmlEntityPtr?
{
    let parser: xmlParserCtxtPtr = context!.assumingMemoryBound(to: xmlParserCtxt.self)
    XMLParserState.ifActive(context) { $0.willExpand(entity?.pointee, named: name, depth: parser.pointee.depth) }
    guard XMLParserState.of(context).hasFailed else { return entity }
    // While a document counts as well formed, libxml2 answers a nil by looking the entity up itself.
    parser.pointee.wellFormed = 0
    return nil
}
