import Foundation

/// The numbered objects of a binary property list or a keyed archive, which refer to each other by number.
///
/// A few bytes of those can describe a cycle, a tree of 2⁴⁰ leaves, or a million copies of one long string, all of
/// which Foundation would build in full.
struct ReferenceGraph {
    struct Node {
        var references: [Int] = []
        /// How much text or data is copied to each place that refers to it.
        var bytes: Int = 0
        /// Whether its contents are copied to each place that refers to it, as a collection's are when it is bridged.
        var isCopied: Bool = true
    }

    private struct Extent {
        var height: Int = 0
        var values: Int = 1
        var bytes: Int
    }

    private let node: (Int) throws -> Node
    private let code: CocoaError.Code
    private let maximumValues: Int
    private let maximumBytes: Int
    private var measured: [Extent?]

    /// Throws `code` if what `root` refers to nests too deeply, or is out of all proportion to `byteCount`.
    /// `node` must throw for a number that is not below `objectCount`.
    static func check(
        from root: Int, of objectCount: Int, byteCount: Int, orThrow code: CocoaError.Code,
        node: @escaping (Int) throws -> Node
    ) throws {
        // Without shared collections there is at most one value for each byte. Writers store equal strings once, so
        // an honest file's bytes expand too, and the floor leaves room for that in a small one.
        var graph: ReferenceGraph = ReferenceGraph(
            node: node, code: code, maximumValues: max(1 << 20, 16 * byteCount),
            maximumBytes: max(64 << 20, 16 * byteCount), measured: Array(repeating: nil, count: objectCount))
        _ = try graph.measure(root, depth: 0)
    }

    static func tooManyBytes(_ limit: Int, _ code: CocoaError.Code) -> CocoaError {
        CocoaError(code, reason: "Shared references expand to more than \(limit) bytes")
    }

    /// A cycle shows as too much depth.
    private mutating func measure(_ number: Int, depth: Int) throws -> Extent {
        let known: Extent? = number < measured.count ? measured[number] : nil
        guard depth + (known?.height ?? 0) <= Nesting.maximumDepth else { throw Nesting.tooDeep(code) }
        if let known { return known }
        let current: Node = try node(number)
        var extent: Extent = Extent(bytes: current.bytes)
        for reference: Int in current.references {
            let child: Extent = try measure(reference, depth: depth + 1)
            extent.height = max(extent.height, child.height + 1)
            guard current.isCopied else { continue }
            extent.values += child.values
            extent.bytes += child.bytes
            guard extent.bytes <= maximumBytes else { throw Self.tooManyBytes(maximumBytes, code) }
            guard extent.values <= maximumValues else {
                throw CocoaError(code, reason: "Shared references expand to more than \(maximumValues) values")
            }
        }
        measured[number] = extent
        return extent
    }
}
