import Foundation

/// Foundation's writers and bridges recurse without a bound, so values are measured before they get there.
enum Nesting {
    /// What Foundation's own JSON and property list readers accept, so nothing is written that cannot be read.
    static let maximumDepth: Int = 512

    static func tooDeep(_ code: CocoaError.Code) -> CocoaError {
        CocoaError(code, reason: "The value is nested more than \(maximumDepth) levels deep, or contains itself")
    }

    /// Throws `code` if the collections in `value` nest too deeply. Shows `visit` each value with its depth, a
    /// collection after its contents.
    ///
    /// It goes by a value's own type, and looks into Foundation's collections through mirrors, because a cast or a
    /// subscript would bridge a whole `NSArray`, recursively.
    static func check(
        _ value: Any, orThrow code: CocoaError.Code, depth: Int = 0, visit: (Any, Int) throws -> Void
    ) throws {
        let kind: Any.Type = type(of: value)
        if kind == String.self || kind == Int.self || kind == Double.self || kind == Bool.self {
            return try visit(value, depth)
        }
        func checkMember(_ member: Any) throws {
            try check(member, orThrow: code, depth: depth + 1, visit: visit)
        }
        if let native: any NativeCollection.Type = kind as? any NativeCollection.Type {
            guard depth < maximumDepth else { throw tooDeep(code) }
            try native.forEachMember(of: value, checkMember)
        } else if !(kind is NSNumber.Type || kind == Data.self || kind == Date.self) {
            let mirror: Mirror = Mirror(reflecting: value)
            if mirror.displayStyle == .optional || kind == AnyHashable.self {
                return try mirror.children.forEach { try check($0.value, orThrow: code, depth: depth, visit: visit) }
            }
            if let contents: [Any] = contents(of: mirror, kind: kind) {
                guard depth < maximumDepth else { throw tooDeep(code) }
                try contents.forEach(checkMember)
            }
        }
        try visit(value, depth)
    }

    /// Whether these bytes are XML whose elements certainly nest within the limit. False if it takes a parser to tell:
    /// for UTF-16, or where a comment, a CDATA section or a DTD could hide tags.
    static func isShallowXML(_ bytes: UnsafeRawBufferPointer) -> Bool {
        guard bytes.starts(with: "<?xml ".utf8) else { return false }
        var (depth, next): (Int, Int) = (0, 0)
        while let start: Int = bytes[next...].firstIndex(of: UInt8(ascii: "<")) {
            guard let end: Int = bytes[start...].firstIndex(of: UInt8(ascii: ">")) else { return false }
            let tag: Slice<UnsafeRawBufferPointer> = bytes[start + 1..<end]
            guard !tag.contains(UInt8(ascii: "<")) else { return false }
            switch tag.first {
            case UInt8(ascii: "/"): depth -= 1
            case UInt8(ascii: "?"): guard start == 0, tag.last == UInt8(ascii: "?") else { return false }
            case UInt8(ascii: "!"):
                guard tag.starts(with: "!DOCTYPE".utf8), !tag.contains(UInt8(ascii: "[")) else { return false }
            default: depth += tag.last == UInt8(ascii: "/") ? 0 : 1
            }
            guard (0..<maximumDepth).contains(depth) else { return false }
            next = end + 1
        }
        return true
    }

    /// A collection's elements, or a dictionary's keys and values. Nil for anything else.
    private static func contents(of mirror: Mirror, kind: Any.Type) -> [Any]? {
        if mirror.displayStyle == .dictionary || kind is NSDictionary.Type {
            return mirror.children.flatMap { Mirror(reflecting: $0.value).children.map { $0.value } }
        }
        let isCollection: Bool =
            mirror.displayStyle == .collection || mirror.displayStyle == .set
            || kind is NSArray.Type || kind is NSSet.Type || kind is NSOrderedSet.Type
        return isCollection ? mirror.children.map { $0.value } : nil
    }
}

/// The collections that most values are made of. Going through them directly is many times faster than a mirror.
protocol NativeCollection {
    /// `collection` is a `Self`.
    static func forEachMember(of collection: Any, _ body: (Any) throws -> Void) rethrows
}

extension Array: NativeCollection {
    static func forEachMember(of collection: Any, _ body: (Any) throws -> Void) rethrows {
        for element: Element in collection as! Self { try body(element) }
    }
}

extension Dictionary: NativeCollection {
    static func forEachMember(of collection: Any, _ body: (Any) throws -> Void) rethrows {
        for (key, value): (Key, Value) in collection as! Self {
            try body(key)
            try body(value)
        }
    }
}
