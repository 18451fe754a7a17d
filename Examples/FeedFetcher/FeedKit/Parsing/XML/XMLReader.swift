import CLibXML2

/// Parses XML with libxml2's SAX interface. A document that libxml2 refuses is repaired and parsed
/// again, because libxml2's own recovery drops text. libxml2 is never let into a DTD, so no entity
/// can name a file or a URL.
final class XMLReader {
    /// Returns the root element without its entries, and what `eachEntry` made of those.
    static func read<Value>(
        _ text: ArraySlice<UInt8>, url: String?, eachEntry: @escaping (Element) -> Value
    ) throws -> (root: Element, entries: [Value]) {
        func attempt(_ xml: ArraySlice<UInt8>) throws -> (root: Element, entries: [Value]) {
            var entries: [Value] = []
            let builder: TreeBuilder = TreeBuilder(url: url, size: xml.count) {
                entries.append(eachEntry($0))
                try Limit.entries.check(entries.count)
            }
            return (try XMLReader(builder).parse(xml), entries)
        }
        // The text is UTF-8 by now, whatever its declaration says.
        var body: ByteScanner = ByteScanner(text)
        if body.skip("<?xml") { body.take(through: ">") }
        do {
            return try attempt(body.rest)
        } catch ParseError.malformed {
            return try attempt(try XMLRepair.repair(body.rest)[...])
        }
    }

    /// libxml2 must be set up once before threads use it.
    static func prepareLibrary() { _ = isPrepared }

    private static let isPrepared: Bool = {
        xmlInitParser()
        return true
    }()

    /// libxml2 copies what it is fed and notices a failure only between pieces, but it rescans an
    /// unfinished construct for each piece. A guess between those costs.
    private static let pieceSize: Int = 1 << 20

    private let builder: TreeBuilder
    private var parser: xmlParserCtxtPtr?
    private var failure: (any Error)?

    private init(_ builder: TreeBuilder) { self.builder = builder }

    private func parse(_ xml: ArraySlice<UInt8>) throws -> Element {
        Self.prepareLibrary()
        try Self.refuseCrowdedTags(in: xml)
        var handler: xmlSAXHandler = Self.makeHandler()
        parser = xmlCreatePushParserCtxt(&handler, Unmanaged.passUnretained(self).toOpaque(), nil, 0, nil)
        defer { xmlFreeParserCtxt(parser) }
        // Our own limits stand in for those that HUGE lifts. NOENT only decodes `&amp;` in attributes.
        let options: [xmlParserOption] = [XML_PARSE_NONET, XML_PARSE_HUGE, XML_PARSE_NOENT, XML_PARSE_IGNORE_ENC]
        xmlCtxtUseOptions(parser, options.reduce(0) { $0 | Int32($1.rawValue) })

        var rest: ArraySlice<UInt8> = xml
        while !rest.isEmpty && failure == nil {
            let piece: ArraySlice<UInt8> = rest.prefix(Self.pieceSize)
            rest = rest.dropFirst(piece.count)
            piece.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                let start: UnsafePointer<CChar>? = bytes.baseAddress?.assumingMemoryBound(to: CChar.self)
                xmlParseChunk(parser, start, Int32(bytes.count), rest.isEmpty ? 1 : 0)
            }
            try Limit.names.check(Int(xmlDictSize(parser?.pointee.dict)))
        }
        if let failure { throw failure }
        guard let root: Element = builder.root else { throw ParseError.malformed("it has no root element") }
        return root
    }

    private static func makeHandler() -> xmlSAXHandler {
        var handler: xmlSAXHandler = xmlSAXHandler()
        handler.initialized = XML_SAX2_MAGIC
        handler.startElementNs = { context, local, prefix, namespace, _, _, count, _, attributes in
            XMLReader.run(context) { (reader: XMLReader) in
                guard let local, let parser: xmlParserCtxtPtr = reader.parser else { return }
                try Limit.namespaces.check(Int(parser.pointee.nsNr) / 2)
                try reader.builder.start(
                    TreeBuilder.Name(local: local, prefix: prefix, namespace: namespace),
                    attributes: UnsafeBufferPointer(start: attributes, count: Int(count) * 5))
            }
        }
        handler.endElementNs = { context, _, _, _ in XMLReader.run(context) { try $0.builder.end() } }
        handler.characters = { context, text, count in
            XMLReader.run(context) { $0.builder.add(UnsafeBufferPointer(start: text, count: Int(count))) }
        }
        handler.cdataBlock = handler.characters
        handler.ignorableWhitespace = handler.characters
        handler.internalSubset = { context, _, _, _ in
            XMLReader.run(context) { (reader: XMLReader) in
                xmlStopParser(reader.parser)
                throw ParseError.malformed("it has a misplaced DOCTYPE")
            }
        }
        handler.serror = { context, error in
            guard let error: xmlError = error?.pointee, error.level == XML_ERR_FATAL else { return }
            let reason: String = error.message.flatMap { String(cString: $0).singleLine } ?? "invalid XML"
            XMLReader.run(context) { _ in throw ParseError.malformed(reason) }
        }
        return handler
    }

    /// Errors cannot pass through C, so the first is kept for `parse`, whose caller keeps the reader alive.
    @inline(__always)
    private static func run(_ context: UnsafeMutableRawPointer?, _ step: (XMLReader) throws -> Void) {
        let reader: XMLReader = Unmanaged<XMLReader>.fromOpaque(context!).takeUnretainedValue()
        guard reader.failure == nil else { return }
        do { try step(reader) } catch { reader.failure = error }
    }

    /// libxml2 compares all the attributes of a tag with each other before we hear of the tag.
    private static func refuseCrowdedTags(in xml: ArraySlice<UInt8>) throws {
        var input: ByteScanner = ByteScanner(xml)
        while input.peek != nil {
            let stretch: ArraySlice<UInt8> = input.take(through: "<") ?? input.take { _ in true }
            guard stretch.count > 16_384, stretch.first?.isAny(of: "!?") == false else { continue }
            var tag: ByteScanner = ByteScanner(stretch)
            var values: Int = 0
            while let byte: UInt8 = tag.next(), byte != .greaterThan {
                guard byte == .quote || byte == .apostrophe else { continue }
                tag.take { $0 != byte }
                tag.advance()
                values += 1
            }
            try Limit.attributes.check(values)
        }
    }
}
