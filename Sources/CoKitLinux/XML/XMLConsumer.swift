/// Hears what an ``XMLPushParser`` reads, as libxml2's own bytes. An error that it throws ends the document.
///
/// The calls come from inside libxml2, so none may suspend. Text and attribute values last only for the call.
package protocol XMLConsumer: AnyObject {
    func start(_ name: XMLRawName, attributes: XMLRawAttributes, namespacesInScope: Int) throws
    func end() throws
    /// A piece of text. The pieces that follow each other are valid UTF-8 together.
    func add(text: UnsafeBufferPointer<UInt8>)
    /// A comment or a processing instruction.
    func add(aside: XMLEvent)
}

/// C strings of which a parser keeps one copy each for as long as it lives, so their addresses identify the name.
package struct XMLRawName: Hashable {
    package var local: UnsafePointer<UInt8>
    package var prefix: UnsafePointer<UInt8>?
    package var namespace: UnsafePointer<UInt8>?

    /// Written out, because the synthesised one compares optional pointers through calls into the runtime.
    package static func == (left: XMLRawName, right: XMLRawName) -> Bool {
        left.local == right.local && Int(bitPattern: left.prefix) == Int(bitPattern: right.prefix)
            && Int(bitPattern: left.namespace) == Int(bitPattern: right.namespace)
    }
}

/// The attributes of a start tag in document order, followed by those that a DTD gave by default.
package struct XMLRawAttributes {
    /// Five pointers for each: local name, prefix, namespace, value and the value's end.
    private let fields: UnsafeBufferPointer<UnsafePointer<UInt8>?>
    package let count: Int

    init(fields: UnsafePointer<UnsafePointer<UInt8>?>?, count: Int) {
        self.fields = UnsafeBufferPointer(start: fields, count: count * 5)
        self.count = count
    }

    package subscript(index: Int) -> (name: XMLRawName, value: UnsafeBufferPointer<UInt8>) {
        let first: Int = index * 5
        return (
            XMLRawName(local: fields[first]!, prefix: fields[first + 1], namespace: fields[first + 2]),
            UnsafeBufferPointer(start: fields[first + 3], count: fields[first + 4]! - fields[first + 3]!)
        )
    }
}
