/// What a server or a file had for us.
struct Download: Sendable {
    /// Nil if it has not changed since the version that we have.
    var document: Document?
    var validators: Validators = Validators()
    /// Where permanent redirects led.
    var movedTo: String?
}
