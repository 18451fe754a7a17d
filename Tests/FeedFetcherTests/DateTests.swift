import FeedKit
import Foundation
import Testing

@Suite struct FeedDateTests {
    @Test(arguments: [
        "Tue, 05 Mar 2024 14:30:00 GMT", "Tuesday, 5-Mar-24 14:30 UT", "5 march 2024 09:30:00 EST",
        "Tue,5 Mar 2024 15:30:00 CET",
        "Tue, 05 Mar 2024 20:00:00 +05:30", "Tue, 05 Mar 2024 09:30:00 -0500 (EST)", "Tue, 05 Mar 2024 16:30:00 GMT+2",
        "Fri, 05 Mar 2024 14:30:00", "Tue, 05 Mar 2024 14:30:00 0000", "Tue, 05 Mar 2024 14.30.00 Z",
        "Tue Mar  5 14:30:00 2024",
        "Tue Mar 05 06:30:00 PST 2024", "Tue Mar 05 15:30:00 +0100 2024",
        "Tue Mar 05 2024 15:30:00 GMT+0100 (Central European Time)",
        "March 5th, 2024 at 2:30 PM", "Mar. 5, 2024 9:30 a.m. EST", "2024-03-05T14:30:00Z",
        "2024-03-05t14:30:00.123456z",
        "2024-03-05T11:30-03", "2024-03-05 15:30:00 +0100", "20240305T143000Z", "2024/3/5 14:30:00", "05.03.2024 14:30",
        "Tue, 05 Mar 2024 - 14:30", "2024-03-05-14:30:00", "mar., 05 mars 2024 15:30:00 +0100",
        "Di, 05 Mär 2024 15:30:00 MEZ",
        "2024-03-05T16:30:00 02:00", "Tue, 05 Mar 2024 20:00:00 0530", "Tue, 05 Mar 2024 15:30:00 GMT 0100",
        "2024-03-05T16:30:0002:00", "Tue, 05 Mar 2024 16:30:00 GMT0200", "2024-03-05T16:30:00%2B02:00",
        "Tue, 05 Mar 2024 09:30:00 - 0500", "Tue, 05 Mar 2024 09:30:00 \u{2013}0500", "Wed Mar 06 03:30:00 1300 2024",
        "5 March 2024 14:30 - 12:00", "5 M&auml;rz 2024 16:30:00 &#43;0200",
        "2024-03-05T16:30:00.000 02", "5 марта 2024 г., 17:30 MSK", "5 de marzo de 2024, 14:30",
        "2024. március 5. 14:30",
        "Salı, 05 Mart 2024 14:30", "٥ مارس ٢٠٢٤ 14:30", "5 มีนาคม 2567 14:30", "2024년 3월 5일 오후 2:30",
        "5 tháng 3, 2024 14:30",
        "5 Μαρτίου 2024 14:30", "ti, 05 maalis 2024 14:30:00 +0000",
        "2024年3月5日 14:30", "T3, 05 Mar 2024 14:30", "1709649000", "\n Wed, 06 Mar 2024 01:30:00 AEDT\n",
        "Tue, 05 Mar 2024 17:30:00 МСК", "5 марта 2024, 17:30 (мск)", "17:30 МСК, 5 марта 2024",
        "Tue, 05 Mar 2024 16:30:00 Europe/Helsinki", "2024-03-05T09:30:00[America/New_York]",
        "2024-03-05T15:30:00+01:00[Europe/Paris]", "Tue Mar 05 10:30:00 America/Port_of_Spain 2024",
        "2024-03-05 09:30 Etc/GMT+5", "March 5, 2024 9:30 AM ET", "5 March 2024 06:30 Pacific Standard Time",
        "5. März 2024, 15:30 Uhr MEZ", "5. März 2024, 14.30 Uhr", "5 Mar 2024 14:30 GMT (London)",
        "5 Mar 2024 16:30 XYZ +0200",
        "5 mars 2024 à 14 h 30", "2024-03-05 14:30:00 星期二", "北京时间 2024年3月5日 22:30", "March 5, 2024 9:30am Eastern",
        "14:30, le 5 mars 2024", "5 Mart 2024 14:30 Pazartesi", "๐๕.๐๓.๒๕๖๗ 14:30 น.",
    ])
    func everySpellingGivesTheSameMoment(text: String) {
        #expect(Timestamp(parsing: text)?.description == "2024-03-05T14:30:00Z")
    }

    @Test(arguments: [
        ("2024-03", "2024-03-01T00:00:00Z"), ("2024-03-05+01:00", "2024-03-04T23:00:00Z"),
        ("1 Jan 99", "1999-01-01T00:00:00Z"),
        ("13/02/2024", "2024-02-13T00:00:00Z"), ("02/13/2024 12:05 AM", "2024-02-13T00:05:00Z"),
        ("2024-02-29T24:00:00Z", "2024-03-01T00:00:00Z"), ("mar, 02 juil. 2024", "2024-07-02T00:00:00Z"),
    ])
    func shortFormsAreCompleted(text: String, meant: String) { #expect(Timestamp(parsing: text)?.description == meant) }

    @Test(arguments: [
        "", "yesterday", "01/02/2024", "30 Feb 2024", "2024-13-01", "2024-03-05T25:61", "0001-01-01T00:00:00Z",
        "5 Foo 2024", "5 listopada 2024", "5 marzipan 2024", "5 jui 2024", "1402/12/15 10:00",
        "Tue, 05 Mar 2024 14:30:00 XYZT", "Tue Mar 05 14:30:00 QQQ 2024", "2024-03-05 14:30 Europe/Atlantis",
        "5 марта 2024 14:30 по местному времени", "14:30 ЕКБ, 5 марта 2024", "5 martie 2024 14:30 ora țărilor din Est",
        "Tue, 05 Mar 2567 14:30:00 +0700", "2567-03-05", "5784-06-25", "平成31年3月15日",
    ])
    func doubtfulDateIsNoDate(text: String) { #expect(Timestamp(parsing: text) == nil) }

    @Test(arguments: [
        ("5 listopada 2024", "pl-PL", 11), ("5 listopada 2024", "hr", 10), ("5 srpna 2024", "cs", 8),
        ("5 srpnja 2024", "en", 7), ("5 marraskuuta 2024", "", 11), ("5 lip 2024", "pl", 7), ("5 lip 2024", "HR_hr", 6),
        ("Tue, 05 Mar 2024 10:00:00 GMT", "fi", 3), ("Ti, 05 Mar 2024 10:00:00 GMT", "sv", 3),
        ("ti, 05 marras 2024", "fin", 11),
    ])
    func feedsLanguageSettlesTheMonth(text: String, language: String, month: Int) throws {
        let item = "<item><pubDate>\(text)</pubDate></item>"
        for feed in [
            "<rss><channel>\(item)<language>\(language)</language></channel></rss>",
            "<feed xml:lang='\(language)'><entry><updated>\(text)</updated></entry></feed>",
            #"{"title": "T", "language": "\#(language)", "items": [{"date_published": "\#(text)"}]}"#,
        ] {
            #expect(
                try parse(feed).entries[0].published?.description.prefix(10)
                    == String(format: "2024-%02d-05", month)[...])
        }
    }

    @Test(arguments: [
        ("15 Jul 2024 12:00 Europe/Helsinki", "en", "2024-07-15T09:00:00Z"),
        ("15 Jul 2024 12:00 Pacific Time", "de", "2024-07-15T19:00:00Z"),
        ("15. Juli 2024 12:00 Uhr Mitteleuropäische Sommerzeit", "de", "2024-07-15T10:00:00Z"),
        ("15. Juli 2024 12:00 OESZ", "de", "2024-07-15T09:00:00Z"),
        ("2024年7月15日 日本標準時 12:00", "ja", "2024-07-15T03:00:00Z"),
        ("15 Jan 2024 12:00 Asia/Tehran", "fa", "2024-01-15T08:30:00Z"),
        ("15 Jan 2024 12:00 Asia/Bangkok", "th", "2024-01-15T05:00:00Z"),
        ("Thu, 29 Feb 2567 12:00:00 +0700", "th-TH", "2024-02-29T05:00:00Z"),
        ("2567-03-05T00:00:00Z", "th", "2024-03-05T00:00:00Z"), ("5 Mar 24", "th", "2024-03-05T00:00:00Z"),
    ])
    func feedsLanguageSettlesZoneAndYear(text: String, language: String, meant: String) throws {
        let feed =
            "<rss><channel><item><pubDate>\(text)</pubDate></item><language>\(language)</language></channel></rss>"
        #expect(try parse(feed).entries[0].published?.description == meant)
    }

    @Test func daysAreCountedAsTheSystemCountsThem() {
        for seconds in stride(from: -12_000_000_000, to: 16_000_000_000, by: 86_400 * 17 + 3_601) {
            let moment = Timestamp(seconds: seconds)
            #expect(Timestamp(parsing: moment.description) == moment)
        }
        #expect(["1900-02-29", "2023-02-29", "2024-04-31", "2024-12-32"].compactMap { Timestamp(parsing: $0) } == [])
    }

    /// A date as its own language writes it is read rightly with the language stated, and rightly or not at all without.
    @Test(
        arguments:
            "ar bg ca cs da de el es et eu fa fi fr ga he hi hr hu id is it ja ko lt lv nb nl pl pt ro ru sk sl sr sv sw tr uk vi zh"
            .split(separator: " ").map(String.init))
    func noMonthIsMisread(language: String) {
        let formatter = DateFormatter()
        (formatter.locale, formatter.timeZone) = (Locale(identifier: language), .gmt)
        formatter.calendar = Calendar(identifier: .gregorian)
        for template in ["yMMMMdHHmm", "yMMMMEEEEdHHmm", nil] {
            formatter.dateFormat = "EEE, dd MMM yyyy HH:mm:ss '+0000'"
            if let template { formatter.setLocalizedDateFormatFromTemplate(template) }
            for month in 0..<12 {
                let seconds = 1_704_465_000 + month * 30 * 86_400 + 86_400 * 4
                let text = formatter.string(from: Date(timeIntervalSince1970: Double(seconds)))
                #expect(Timestamp(parsing: text, language: language)?.seconds == seconds, "\(text)")
                #expect([seconds, nil].contains(Timestamp(parsing: text)?.seconds), "\(text)")
            }
        }
    }
}
