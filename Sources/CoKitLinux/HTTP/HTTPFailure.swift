import CCurl

/// An ``HTTPError`` before it has been given its URL.
struct HTTPFailure: Error {
    let kind: HTTPError.Kind
    let reason: String
    /// Set if libcurl reported it.
    private(set) var code: CURLcode?

    init(_ kind: HTTPError.Kind, _ reason: String) {
        self.kind = kind
        self.reason = reason
    }

    /// `detail` is what libcurl left in its error buffer, which may be nothing.
    init(_ code: CURLcode, detail: String = "") {
        self.code = code
        reason = detail.isEmpty ? String(cString: curl_easy_strerror(code)) : detail
        switch code {
        case CURLE_URL_MALFORMAT, CURLE_BAD_FUNCTION_ARGUMENT:
            kind = .invalidRequest
        case CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY:
            kind = .hostNotFound
        case CURLE_COULDNT_CONNECT, CURLE_PROXY:
            kind = .cannotConnect
        case CURLE_SSL_CONNECT_ERROR, CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE:
            kind = .tls
        case CURLE_OPERATION_TIMEDOUT:
            kind = .timedOut
        default:
            kind = .transferFailed
        }
    }
}
