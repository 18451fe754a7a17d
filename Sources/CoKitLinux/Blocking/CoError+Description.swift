import CoCore
import Foundation

extension CoError: LocalizedError {
    /// The same as its description. CoCore cannot say so itself, since it links no Foundation.
    public var errorDescription: String? { description }
}
