/// Hears what an ``XMLPushParser`` reads, as the parser's own bytes. An error that it throws ends the document.
///
/// The calls come from inside the parser, so none may suspend or call that parser. Text and attribute values are UTF-8,
/// and last only for the call.
public protocol XMLConsumer: AnyObject {
    /// A start tag. `namespacesInScope` counts the declarations on it and on the elements around it.
    func start(_ name: XMLRawName, attributes: XMLRawAttributes, namespacesInScope: Int) throws
    /// The end of the innermost open element.
    func end() throws
    /// A piece of text. The pieces that follow each other are valid UTF-8 together.
    func add(text: UnsafeBufferPointer<UInt8>)
    /// A comment or a processing instruction. By default it is ignored.
    func add(aside: XMLEvent)
}

extension XMLConsumer {
    /// Ignores a comment or a processing instruction.
    public func add(aside: XMLEvent) {}
}

/// A name, as C strings of which its parser keeps one copy each.
///
/// They last as long as that parser. Names compare and hash by address, so only those of one parser can be compared.
public struct XMLRawName: Hashable {
    /// The part after the prefix.
    public let local: UnsafePointer<UInt8>
    /// The prefix as the document wrote it, or nil for none.
    public let prefix: UnsafePointer<UInt8>?
    /// The URI of the namespace, or nil for none.
    public let namespace: UnsafePointer<UInt8>?

    /// Whether all three parts are the same.
    public static func == (left: XMLRawName, right: XMLRawName) -> Bool {
        // The synthesised comparison would call into the runtime for each optional pointer.
        left.local == right.local && Int(bitPattern: left.prefix) == Int(bitPattern: right.prefix)
            && Int(bitPattern: left.namespace) == Int(bitPattern: right.namespace)
    }
}

/// The attributes of a start tag in document order, followed by those that a DTD gave by default.
///
/// It is valid only during the call that it was passed to. Namespace declarations are not among them.
public struct XMLRawAttributes: RandomAccessCollection {
    /// Five pointers for each: local name, prefix, namespace, value and the value's end.
    private let fields: UnsafeBufferPointer<UnsafePointer<UInt8>?>
    /// How many attributes there are.
    public let endIndex: Int

    init(fields: UnsafePointer<UnsafePointer<UInt8>?>?, count: Int) {
        self.fields = UnsafeBufferPointer(start: fields, count: count * 5)
        endIndex = count
    }

    /// Always 0.
    public var startIndex: Int { 0 }

    /// An attribute, with the references in its value replaced.
    public subscript(index: Int) -> (name: XMLRawName, value: UnsafeBufferPointer<UInt8>) {
        precondition(index >= 0 && index < endIndex, "Index out of range")
        let first: Int = index * 5
        return (
            XMLRawName(local: fields[first]!, prefix: fields[first + 1], namespace: fields[first + 2]),
            UnsafeBufferPointer(start: fields[first + 3], count: fields[first + 4]! - fields[first + 3]!)
        )
    }
}
