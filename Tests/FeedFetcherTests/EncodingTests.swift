import FeedKit
import Foundation
import Testing

@Suite struct FeedEncodingTests {
    private func title(_ bytes: [UInt8], declared: String? = nil, served: String? = nil) throws -> String? {
        let head = (declared.map { "<?xml version='1.0' encoding='\($0)'?>" } ?? "") + "<rss><channel><title>"
        let text = Array(head.utf8) + bytes + Array("</title></channel></rss>".utf8)
        return try FeedParser.parse(Document(bytes: text, contentType: served.map { "text/xml; charset=\($0)" })).title
    }

    @Test(arguments: [nil, "UTF-8", "ISO-8859-1", "us-ascii", "utf-16", "windows-1252", "nonsense"])
    func westernTextIsReadWhateverItsLabel(label: String?) throws {
        #expect(try title(Array("café – ü".utf8), declared: label) == "café – ü")
        #expect(try title([0x63, 0xE9, 0x20, 0x84, 0x75, 0xDF, 0x93], declared: label) == "cé „uß“")
    }

    @Test func specificLabelWinsWhereverItStands() throws {
        let bytes: [UInt8] = [0xC4, 0xE0]
        #expect(try title(bytes, served: "\"Windows-1251\"") == "Да")
        #expect(try title(bytes, declared: "windows-1251", served: "ISO-8859-1") == "Да")
        #expect(try title(bytes, declared: "utf-8", served: "windows-1251") == "Да")
        #expect(try title(bytes, declared: "koi8-r", served: "windows-1251") == "Да")
    }

    @Test func eastAsianLabelsMeanTheirSupersets() throws {
        #expect(try title([0xE9, 0x46], declared: "gb2312") == "镕")
        #expect(try title([0x87, 0x40], declared: "Shift_JIS") == "①")
        #expect(try title(Array("\u{1B}$B$\"\u{1B}(B".utf8), declared: "ISO-2022-JP") == "あ")
    }

    @Test func strayByteCostsNoOtherCharacter() throws {
        #expect(try title(Array("é ü it".utf8) + [0x92, 0x73], declared: "utf-8") == "é ü it’s")
    }

    /// The check for UTF-8 works in blocks. A fault that it missed would stay in the title, or fail the parse.
    @Test(arguments: [
        ([0xC3, 0xA9], "é"), ([0xE2, 0x82, 0xAC], "€"), ([0xF0, 0x9F, 0x98, 0x80], "😀"), ([0xC3], "Ã"), ([0xA9], "©"),
        ([0xC1, 0xA9], "Á©"), ([0xE2, 0xA9], "â©"), ([0xC3, 0xC3], "ÃÃ"), ([0xED, 0xA1, 0xA9], "í¡©"),
    ])
    func bytesReadTheSameAtEveryOffset(bytes: [UInt8], text: String) throws {
        for offset in 0..<270 {
            let padding = String(repeating: "a", count: offset)
            #expect(try title(padding.utf8 + bytes) == padding + text)
        }
    }

    @Test(
        arguments: [String.Encoding.utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian],
        ["", "\u{FEFF}"])
    func wideEncodingsNeedNoMark(encoding: String.Encoding, mark: String) throws {
        let bytes = try #require((mark + rss(title: "é😀")).data(using: encoding))
        #expect(try FeedParser.parse(Document(bytes: [UInt8](bytes))).title == "é😀")
    }
}
