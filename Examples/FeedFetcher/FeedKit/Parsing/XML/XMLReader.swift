import CoKitLinux
import Glibc

/// Reads XML with the library's parser. A document that the parser refuses is repaired and parsed again, because
/// libxml2's own recovery drops text.
enum XMLReader {
    /// The parser copies what it is fed and notices a failure only between pieces, but it rescans an
    /// unfinished construct for each piece. A guess between those costs.
    private static let pieceSize: Int = 1 << 20
    /// A tag of this many bytes cannot hold enough attributes to be slow.
    private static let harmlessTagSize: Int = 16_384

    /// Returns the root element without its entries, and what `eachEntry` has gathered from those into `empty`.
    static func read<Found>(
        _ text: ArraySlice<UInt8>, url: String?, into empty: Found,
        eachEntry: @escaping (inout Found, Element) throws -> Void
    ) throws -> (root: Element, found: Found) {
        func attempt(_ xml: ArraySlice<UInt8>) throws -> (root: Element, found: Found) {
            var (found, count): (Found, Int) = (empty, 0)
            let tree: Tree = Tree(url: url) {
                try eachEntry(&found, $0)
                count += 1
                try Limit.entries.check(count)
            }
            try xml.withUnsafeBytes { try parse($0, into: tree) }
            return (Element(tree: tree, index: 0), exchange(&found, with: empty))
        }
        // The text is UTF-8 by now, whatever its declaration says.
        var body: ByteScanner = ByteScanner(text)
        while body.skip("<?xml") { body.take(through: ">") }
        // A DTD can add attributes and markup that the limits would not see, so only its repaired form is parsed.
        if !startsWithDTD(body) {
            do { return try attempt(body.rest) } catch ParseError.malformed {}
        }
        return try attempt(try XMLRepair.repair(body.rest)[...])
    }

    private static func parse(_ xml: UnsafeRawBufferPointer, into tree: Tree) throws {
        try refuseCrowdedTags(in: xml)
        do {
            let parser: XMLPushParser = try XMLPushParser(isLenient: true, consumer: tree)
            for start: Int in stride(from: 0, to: xml.count, by: pieceSize) {
                let piece: UnsafeRawBufferPointer = UnsafeRawBufferPointer(rebasing: xml[start...].prefix(pieceSize))
                try parser.parse(piece)
                try Limit.names.check(parser.nameCount)
            }
            try parser.finish()
        } catch let error as XMLSyntaxError {
            switch error.cause {
            case .depth: throw ParseError.overLimit(.depth)
            case .expansion: throw ParseError.overLimit(.entityBytes)
            case .other: throw ParseError.malformed(error.reason)
            }
        }
    }

    private static func startsWithDTD(_ start: ByteScanner) -> Bool {
        var input: ByteScanner = start
        while input.take(through: "<") != nil {
            if input.skip("!--") {
                input.take(through: "-->")
            } else if input.skip("?") {
                input.take(through: "?>")
            } else {
                break
            }
        }
        return input.skip("!doctype")
    }

    /// libxml2 compares all the attributes of a tag with each other before we hear of the tag.
    private static func refuseCrowdedTags(in xml: UnsafeRawBufferPointer) throws {
        var rest: Slice<UnsafeRawBufferPointer> = xml[...]
        while let base: UnsafeRawPointer = xml.baseAddress, rest.count > harmlessTagSize {
            // No long tag starts before the last bracket that is within reach.
            if let near: Int = rest.prefix(harmlessTagSize).lastIndex(of: .lessThan) {
                rest = rest[(near + 1)...]
                continue
            }
            let bracket: UnsafeRawPointer? = UnsafeRawPointer(
                memchr(base + rest.startIndex, Int32(UInt8.lessThan), rest.count))
            let stretch: Slice<UnsafeRawBufferPointer> = rest[..<(bracket.map { $0 - base } ?? xml.count)]
            rest = rest.dropFirst(stretch.count + 1)
            guard stretch.count > harmlessTagSize, stretch.first?.isAny(of: "!?") == false else { continue }
            var tag: ByteScanner = ByteScanner(ArraySlice(stretch))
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
