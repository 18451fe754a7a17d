import CoKitLinux
import FeedKit
import Foundation
import TestSupport
import Testing

extension Shelf {
    fileprivate func search(_ phrases: [String]) async throws -> [@Sendable (Int) -> Bool] {
        let path = folder.file("db").path
        return try await withWatchdog {
            try co_run {
                try Store.open(path, onlyReading: true) { store in try phrases.map { try store.search(for: Phrase($0)) }
                }
            }
        }
    }
}

@Suite struct FeedSearchTests {
    @Test(arguments: [false, true]) func phraseOrPartIsFoundInAnyCaseAndScript(isIndexed: Bool) async throws {
        let shelf = try Shelf()
        let texts = [
            "Die_Stra<b>ße</b>", "ΟΔΟΣ", "春茶开采", "Москва", "cafe\u{301}&nbsp;\"OR\"_100%", "İstanbul",
            "<a_href=hidden>한글</a>",
        ]
        // The index is asked only where it rules out most items.
        try shelf.save((texts + (0..<40).map { "-\($0)" }).map { item("text=" + $0) })
        while isIndexed, try shelf.database.extendSearchIndex() {}
        let phrases = [
            "E STRASSE": 1, "ß": 1, "οδος": 2, "茶": 3, "茶开": 3, "茶开采": 3, "мОС": 4, "CAFÉ \"or": 5, "%": 5, "istan": 6,
            "\u{1112}\u{1161}\u{11AB}": 7, "hidden": nil, "cafe": nil, "<b>": nil,
        ]
        for ((phrase, id), isFound) in zip(phrases, try await shelf.search(Array(phrases.keys))) {
            #expect(try shelf.database.itemIDs(where: isFound) == [id].compactMap { $0 }, "\(phrase)")
        }
    }

    @Test(arguments: 0..<3) func indexNeverChangesAnAnswer(seed: UInt64) async throws {
        var random = SeededGenerator(seed: seed)
        func letters(_ most: Int) -> String {
            String((0..<Int.random(in: 1...most, using: &random)).map { _ in "abcé".randomElement(using: &random)! })
        }
        let shelf = try Shelf()
        for run in 0..<8 {
            try shelf.save(
                (run * 20..<run * 20 + 40).map { item("id=\($0) title=\($0) date=\($0 % 9 + 1) text=\(letters(50))") })
            if Bool.random(using: &random) { _ = try shelf.database.extendSearchIndex() }
            try shelf.database.markRead(
                shelf.database.itemIDs().filter { _ in Int.random(in: 0..<8, using: &random) == 0 })
            if run % 2 == 0 { _ = try shelf.database.prune(before: Timestamp(seconds: .max)) }
            let unread = try shelf.database.items(shelf.database.itemIDs(unreadOnly: true))
            let phrases = (0..<10).map { _ in letters(7) }
            for (phrase, isFound) in zip(phrases, try await shelf.search(phrases)) {
                let expected = unread.filter { $0.entry.content!.contains(phrase) }.map(\.id)
                #expect(try shelf.database.itemIDs(unreadOnly: true, where: isFound) == expected)
                #expect(
                    try shelf.database.itemIDs(unreadOnly: true, limit: 3, where: isFound) == Array(expected.prefix(3)))
            }
        }
    }
}
