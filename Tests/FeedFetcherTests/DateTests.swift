import FeedKit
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
        "2024年3月5日 14:30", "1709649000", "\n Wed, 06 Mar 2024 01:30:00 AEDT\n",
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
        "5 Foo 2024",
    ])
    func doubtfulDateIsNoDate(text: String) { #expect(Timestamp(parsing: text) == nil) }
}
