/// Pages saved for reading offline. They live in the database, so no feed has a say in any file name.
extension Database {
    /// Only web links count: a feed that links to `file:` gets nothing read for it.
    package func unsavedPagesOfUnreadItems() throws -> [Page] {
        try connection.query(
            """
            SELECT id, title, items.link, error, failures, retry_at, gone FROM items
            LEFT JOIN pages ON pages.item = id
            LEFT JOIN failed_pages ON failed_pages.item = id AND failed_pages.link = items.link
            WHERE NOT read AND pages.link IS NOT items.link ORDER BY date DESC, id
            """
        ) { Page(item: $0.number(0), title: $0.text(1), link: $0.text(2) ?? "", setback: $0.setback(3)) }
        .filter { Link.isWeb($0.link) }
    }

    /// A nil `html` records that the link is not to a page, so that it is not asked for again.
    package func save(_ page: Page, html: String?) throws {
        try connection.transaction {
            try connection.run(
                "INSERT OR REPLACE INTO pages (item, link, html) SELECT id, ?, ? FROM items WHERE id = ?",
                [.text(page.link), .text(html), .integer(page.item)])
            try connection.run("DELETE FROM failed_pages WHERE item = ?", [.integer(page.item)])
        }
    }

    package func record(_ setback: Setback, of page: Page) throws {
        try connection.run(
            "INSERT OR REPLACE INTO failed_pages SELECT id, ?, ?, ?, ?, ? FROM items WHERE id = ?",
            [.text(page.link)] + setback.columns + [.integer(page.item)])
    }

    package func savedPage(of item: Int) throws -> String? {
        try connection.query("SELECT html FROM pages WHERE item = ?", [.integer(item)]) { $0.text(0) }.first ?? nil
    }
}
