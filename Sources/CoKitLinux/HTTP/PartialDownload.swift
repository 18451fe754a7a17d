import Foundation

/// The part of a download that has arrived, kept as `NAME.part` for a later attempt to go on from. Calls may block.
///
/// `NAME.part.tag` says what it is a part of: the URL on one line, and the server's validator on the next.
final class PartialDownload: Sendable {
    let replacement: FileReplacement

    private let tagPath: String
    private let heading: Data
    private let isCommitted: Guarded<Bool> = Guarded(false)

    /// Nil while another download has the part.
    init?(of file: URL, from url: URL) throws {
        guard let replacement: FileReplacement = try FileReplacement(resuming: file, suffix: ".part") else {
            return nil
        }
        self.replacement = replacement
        tagPath = try FileSystem.followingLinks(from: file.checkedPath()) + ".part.tag"
        heading = Data("\(url.withoutPassword)\n".utf8)
    }

    /// Deletes the part, unless it is committed or another attempt could go on from it.
    func abandon() {
        guard !isCommitted.withLock({ $0 }), resumePoint == nil else { return }
        unlink(tagPath)
        replacement.discard()
    }

    func commit() throws {
        // First, because the rename frees the part's name for another download, which would write a tag of its own.
        unlink(tagPath)
        try replacement.commit()
        isCommitted.withLock { $0 = true }
    }

    /// Nil if the download has to start from its first byte.
    var resumePoint: (offset: Int, validator: [UInt8])? {
        guard let tag: Data = try? FileReader.contents(of: tagPath), tag.starts(with: heading),
            tag.count > heading.count, replacement.length > 0
        else { return nil }
        return (replacement.length, Array(tag.dropFirst(heading.count)))
    }

    /// Empties the part before it changes the tag, so that no crash can leave old bytes under a new validator.
    func restart(validator: [UInt8]?) throws {
        try replacement.truncate()
        try FileReplacement.write(heading + (validator ?? []), to: tagPath)
    }
}
