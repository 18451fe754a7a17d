import CCurl

/// Cookies that several transfers share, kept by libcurl's own rules. One transfer at a time uses it.
final class CurlCookies {
    let handle: UnsafeMutableRawPointer

    init() throws(HTTPFailure) {
        guard CurlEngine.isLibraryReady, let handle: UnsafeMutableRawPointer = cokit_curl_share_cookies() else {
            throw HTTPFailure(CURLE_FAILED_INIT)
        }
        self.handle = handle
    }

    deinit {
        curl_share_cleanup(handle)
    }
}
