/// What a server or a file had for us.
struct Download: Sendable {
    /// Nil if it has not changed since the version that we have.
    var document: Document?
    var validators: Validators = Validators()
    /// Where permanent redirects led.
    var movedTo: String?
    /// A redirect that is not permanent led on from there.
    var isTemporary: Bool = false

    /// Whether the page only stands in for the one at `address`: a temporary redirect led to another site, or to a
    /// form that asks for a password.
    func isDetour(from address: String) throws -> Bool {
        guard isTemporary, let document else { return false }
        if Address.site(of: document.url ?? "") != Address.site(of: movedTo ?? address) { return true }
        return try HTML.asksForPassword(document)
    }
}
