import CLibXML2
import Foundation

/// Feeds a document to libxml2 a piece at a time. Nothing suspends inside libxml2, whose state is partly per thread.
final class XMLPushParser: BatchSource {
    /// `xmlInitParser` must run once, before any two threads use the library.
    private static let initialization: Void = xmlInitParser()

    private let context: xmlParserCtxtPtr
    private let builder: XMLEventBuilder
    private let nextPiece: () throws -> Data?

    /// `nextPiece` returns nil at the end of the input.
    init(url: URL?, nextPiece: @escaping () throws -> Data?) throws {
        Self.initialization
        var handler: xmlSAXHandler = .eventBuilding
        guard let context: xmlParserCtxtPtr = xmlCreatePushParserCtxt(&handler, nil, nil, 0, nil) else {
            throw CoError.outOfResources
        }
        self.context = context
        self.nextPiece = nextPiece
        builder = XMLEventBuilder(context: context, url: url)
        // libxml2 hands `_private` on to the contexts in which it parses entities.
        context.pointee._private = Unmanaged.passUnretained(builder).toOpaque()
        // Substituting entities is safe because the builder never lets an external one be declared.
        xmlCtxtUseOptions(context, Int32(XML_PARSE_NOENT.rawValue | XML_PARSE_NONET.rawValue))
    }

    deinit {
        // The document holds the entity declarations, and is not freed with its parser.
        xmlFreeDoc(context.pointee.myDoc)
        xmlFreeParserCtxt(context)
    }

    func read(into events: inout [XMLEvent]) throws -> Bool {
        let piece: Data? = try nextPiece()
        builder.willParse(byteCount: piece?.count)
        let status: Int32 = (piece ?? Data()).withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            cokit_xml_parse_chunk(
                context, bytes.baseAddress, Int32(bytes.count), piece == nil ? 1 : 0, context.pointee._private
            ) {
                guard let error: xmlError = $1?.pointee else { return }
                Unmanaged<XMLEventBuilder>.fromOpaque($0!).takeUnretainedValue().report(error)
            }
        }
        if context.pointee.wellFormed == 0 { builder.fail("The document is not well formed (libxml2 error \(status))") }
        if piece == nil { builder.checkComplete() }
        events = builder.takeEvents()
        if let failure: XMLSyntaxError = builder.failure { throw failure }
        return piece != nil
    }
}

extension XMLEventBuilder {
    fileprivate static func of(_ context: UnsafeMutableRawPointer?) -> XMLEventBuilder {
        Unmanaged.fromOpaque(context!.assumingMemoryBound(to: xmlParserCtxt.self).pointee._private)
            .takeUnretainedValue()
    }

    /// Nil once the document has failed, so that the rest of the piece makes no events.
    fileprivate static func active(_ context: UnsafeMutableRawPointer?) -> XMLEventBuilder? {
        let builder: XMLEventBuilder = of(context)
        return builder.failure == nil ? builder : nil
    }
}

extension xmlSAXHandler {
    /// With no `externalSubset` and no `resolveEntity`, libxml2 has no way to load a DTD.
    fileprivate static var eventBuilding: xmlSAXHandler {
        var handler: xmlSAXHandler = xmlSAXHandler()
        handler.initialized = XML_SAX2_MAGIC
        // libxml2's own callbacks keep the declared entities in an otherwise empty document.
        handler.startDocument = xmlSAX2StartDocument
        handler.internalSubset = xmlSAX2InternalSubset
        handler.entityDecl = { context, name, type, _, _, content in
            guard type == XML_INTERNAL_GENERAL_ENTITY.rawValue || type == XML_INTERNAL_PARAMETER_ENTITY.rawValue else {
                return XMLEventBuilder.of(context).noteExternalEntity(named: name)
            }
            xmlSAX2EntityDecl(context, name, type, nil, nil, content)
        }
        handler.getEntity = { admit(xmlSAX2GetEntity($0, $1), named: $1, in: $0) }
        handler.getParameterEntity = { admit(xmlSAX2GetParameterEntity($0, $1), named: $1, in: $0) }
        handler.startElementNs = { context, name, _, namespace, _, _, attributeCount, defaultedCount, attributes in
            XMLEventBuilder.active(context)?.startElement(
                name, namespace: namespace,
                attributes: UnsafeBufferPointer(start: attributes, count: Int(attributeCount) * 5),
                defaultedCount: Int(defaultedCount))
        }
        handler.endElementNs = { context, _, _, _ in XMLEventBuilder.active(context)?.endElement() }
        handler.characters = { XMLEventBuilder.active($0)?.addText(UnsafeBufferPointer(start: $1, count: Int($2))) }
        handler.ignorableWhitespace = handler.characters
        handler.cdataBlock = { XMLEventBuilder.active($0)?.addCDATA(UnsafeBufferPointer(start: $1, count: Int($2))) }
        handler.comment = { XMLEventBuilder.active($0)?.add(.comment(String(xml: $1))) }
        handler.processingInstruction = {
            XMLEventBuilder.active($0)?.add(.processingInstruction(target: String(xml: $1), data: String(xml: $2)))
        }
        return handler
    }
}

/// Lets libxml2 have an entity only while the builder accepts the cost of expanding it.
private func admit(_ entity: xmlEntityPtr?, named name: UnsafePointer<xmlChar>?, in context: UnsafeMutableRawPointer?)
    -> xmlEntityPtr?
{
    XMLEventBuilder.active(context)?.willExpand(entity?.pointee, named: name)
    guard XMLEventBuilder.active(context) == nil else { return entity }
    // While a document counts as well formed, libxml2 answers a nil by looking the entity up itself.
    context?.assumingMemoryBound(to: xmlParserCtxt.self).pointee.wellFormed = 0
    return nil
}
