import CSQLite
import Glibc

/// The functions of ours that SQL can call. No trigger or index uses them, so other programs can still open the file.
enum SQLFunctions {
    /// Returns SQLite's status.
    static func install(in connection: OpaquePointer?) -> Int32 {
        sqlite3_create_function(
            connection, "search_text", 4, SQLITE_UTF8, nil,
            { answer($0, from: $2, count: $1) { SearchText.of($0.dropLast(), html: $0[3]) } }, nil, nil)
            | sqlite3_create_function(
                connection, "digest", 1, SQLITE_UTF8, nil,
                {
                    answer($0, from: $2, count: $1) {
                        $0[0].map { Fingerprint.Digest($0, keepingFolders: true).stored }
                    }
                },
                nil, nil)
    }
}

private func answer(
    _ call: OpaquePointer?, from values: UnsafeMutablePointer<OpaquePointer?>?, count: Int32,
    _ body: ([String?]) -> String?
) {
    let arguments: [String?] = UnsafeBufferPointer(start: values, count: Int(count)).map {
        sqlite3_value_text($0).map { String(cString: $0) }
    }
    guard let result: String = body(arguments) else { return sqlite3_result_null(call) }
    sqlite3_result_text(call, strdup(result), -1, free)
}
