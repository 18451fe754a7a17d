import CoKitLinux
import LibXML2

/// Collects the text of each `<title>` with libxml2, which calls back for more input and expects it before that call
/// returns. An async function could not wait there. A coroutine can, with the parser's C frames on its stack.
final class TitleParser {
    struct Malformed: Error {}

    private let connection: TCPConnection
    private var titles: [String] = []
    private var text: [UInt8] = []
    /// An error cannot pass through C, so it waits here until the parser has returned.
    private var readError: (any Error)?

    init(reading connection: TCPConnection) {
        self.connection = connection
    }

    func parse() throws -> [String] {
        var handler: xmlSAXHandler = Self.handler
        let context: UnsafeMutableRawPointer = Unmanaged.passUnretained(self).toOpaque()
        let parser: xmlParserCtxtPtr? = xmlCreateIOParserCtxt(
            &handler, context, { TitleParser.at($0).read(into: $1, count: $2) }, nil, context, XML_CHAR_ENCODING_NONE)
        defer { xmlFreeParserCtxt(parser) }
        let status: Int32 = xmlParseDocument(parser)
        if let readError { throw readError }
        guard status == 0 else { throw Malformed() }
        return titles
    }

    private static var handler: xmlSAXHandler {
        var handler: xmlSAXHandler = xmlSAXHandler()
        handler.initialized = XML_SAX2_MAGIC
        handler.startElementNs = { context, _, _, _, _, _, _, _, _ in TitleParser.at(context).text = [] }
        handler.characters = { TitleParser.at($0).text += UnsafeBufferPointer(start: $1, count: Int($2)) }
        handler.endElementNs = { context, name, _, _ in TitleParser.at(context).end(name.map(String.init(cString:))) }
        handler.serror = { _, _ in }  // or it would print them
        return handler
    }

    private static func at(_ context: UnsafeMutableRawPointer?) -> TitleParser {
        Unmanaged<TitleParser>.fromOpaque(context.unsafelyUnwrapped).takeUnretainedValue()
    }

    /// This is where the coroutine waits for the network.
    private func read(into buffer: UnsafeMutablePointer<CChar>?, count: Int32) -> Int32 {
        do {
            return Int32(try connection.read(into: UnsafeMutableRawBufferPointer(start: buffer, count: Int(count))))
        } catch {
            readError = error
            return -1
        }
    }

    private func end(_ element: String?) {
        if element == "title" { titles.append(String(decoding: text, as: UTF8.self)) }
    }
}
