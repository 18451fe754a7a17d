import Foundation

/// The URL under which a feed is subscribed.
enum Address {
    /// Turns what the user wrote into an `http`, `https` or `file` URL. A file's does not depend on the working folder.
    static func normalize(_ written: String) throws -> String {
        let text: String = Link.withoutFeedScheme(written.trimmed ?? "")
        if Link.isWeb(text) {
            guard text.singleLine == text, Link.url(text)?.host()?.isEmpty == false else {
                throw Failure("not a valid URL")
            }
            return text
        }
        if Link.scheme(of: text) == "file", let url: URL = Link.url(text) { return fileURL(url.path) }
        guard !text.isEmpty, !text.contains("://") else {
            throw Failure("unsupported address: expected an http or https URL, or a file")
        }
        return fileURL(written)
    }

    /// The same, but a file has to exist, so that a typing mistake does not become a subscription.
    static func checked(_ written: String) throws -> String {
        let address: String = try normalize(written)
        guard let url: URL = Link.url(address), url.isFileURL else { return address }
        var isFolder: ObjCBool = false
        guard FileManager.default.fileExists(atPath: url.path, isDirectory: &isFolder) else {
            throw Failure("no such file, and not a URL that starts with http:// or https://")
        }
        if isFolder.boolValue { throw Failure("this is a directory, not a feed") }
        return address
    }

    /// What `--per-host` counts by. Files have the empty name.
    static func host(of address: String) -> String { Link.url(address)?.host()?.lowercased() ?? "" }

    /// The host and any stated port, with or without `www.` alike.
    static func site(of address: String) -> String {
        "\(host(of: address).trimmingPrefix("www.")):\(Link.url(address)?.port ?? 0)"
    }

    /// For a base URL, which would otherwise hand its password on to every link.
    static func withoutCredentials(_ url: URL) -> String {
        guard url.user() != nil, var parts: URLComponents = URLComponents(string: url.absoluteString) else {
            return url.absoluteString
        }
        (parts.user, parts.password) = (nil, nil)
        return parts.string ?? ""
    }

    /// A subscription keeps its password through a move within its host, unless the move is down to `http`.
    static func moved(from old: URL, to new: URL) -> String {
        guard new.user() == nil, new.host() == old.host(),
            new.scheme == "https" || (new.scheme == old.scheme && new.port == old.port),
            var parts: URLComponents = URLComponents(string: new.absoluteString)
        else { return new.absoluteString }
        (parts.percentEncodedUser, parts.percentEncodedPassword) = (old.user(), old.password())
        return parts.string ?? new.absoluteString
    }

    static func moved(from old: String, to new: String) -> String {
        guard let source: URL = Link.url(old), source.user() != nil, let destination: URL = Link.url(new) else {
            return new
        }
        return moved(from: source, to: destination)
    }

    /// For messages, which cron sends by mail.
    static func hidingPassword(_ address: String) -> String {
        guard address.utf8.contains(UInt8(ascii: "@")) else { return address }
        return address.replacing(/^(\w+:\/\/[^\/:@]*):[^\/]*@/) { "\($0.1):***@" }
    }

    private static func fileURL(_ path: String) -> String {
        URL(filePath: path, directoryHint: .notDirectory).absoluteURL.standardized.absoluteString
    }
}
