/// Finding what the user named.
extension Store {
    /// Each name is a feed's URL or file, else its id, else its title.
    func feeds(named names: [String]) throws -> [Subscription] {
        let all: [Subscription] = try ask { try $0.subscriptions() }
        return try names.map { (name: String) in
            let address: String? = try? Address.normalize(name)
            if let feed: Subscription = all.first(where: { $0.url == address })
                ?? all.first(where: { $0.id == Int(name) })
            {
                return feed
            }
            let titled: [Subscription] = all.filter { $0.title?.lowercased() == name.lowercased() }
            guard titled.count < 2 else {
                throw Failure("\(titled.count) feeds have the title '\(name)'; give a URL or an id")
            }
            guard let feed: Subscription = titled.first else {
                throw Failure("\(name): no such subscription; 'feedfetcher feeds' lists them")
            }
            return feed
        }
    }

    func itemID(named name: String) throws -> Int {
        let ids: [Int] = try ask { try $0.itemIDs(named: name) }
        guard let id: Int = ids.first else { throw Failure("\(name): no such item; 'feedfetcher items' lists them") }
        guard ids.count == 1 else {
            throw Failure("\(ids.count) items have the guid '\(name)'; give the number of one")
        }
        return id
    }
}
