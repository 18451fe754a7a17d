import Foundation

/// The wrappers' own failures are `CocoaError`s too, so that one `catch` serves them and Foundation's.
extension CocoaError {
    enum FileAccess {
        case read
        case write
    }

    init(_ code: Code, reason: String, path: String? = nil) {
        var details: [String: Any] = [NSLocalizedDescriptionKey: path.map { "\($0): \(reason)" } ?? reason]
        details[NSLocalizedFailureReasonErrorKey] = reason  // Without it, `print` shows "(null)".
        details[NSFilePathErrorKey] = path
        self.init(code, userInfo: details)
    }

    /// The error of a failed system call, under the code that Foundation gives it.
    init(errno number: Int32, on access: FileAccess, path: String) {
        let code: Code =
            switch (access, number) {
            case (.read, ENOENT): .fileReadNoSuchFile
            case (.read, EACCES), (.read, EPERM): .fileReadNoPermission
            case (.read, ENAMETOOLONG): .fileReadInvalidFileName
            case (.read, _): .fileReadUnknown
            case (.write, ENOENT): .fileNoSuchFile
            case (.write, EACCES), (.write, EPERM): .fileWriteNoPermission
            case (.write, ENAMETOOLONG): .fileWriteInvalidFileName
            case (.write, EEXIST): .fileWriteFileExists
            case (.write, ENOSPC), (.write, EDQUOT): .fileWriteOutOfSpace
            case (.write, EROFS): .fileWriteVolumeReadOnly
            case (.write, _): .fileWriteUnknown
            }
        var details: [String: Any] = CocoaError(code, reason: String(cString: strerror(number)), path: path).userInfo
        details[NSUnderlyingErrorKey] = POSIXErrorCode(rawValue: number).map { POSIXError($0) }
        self.init(code, userInfo: details)
    }
}
