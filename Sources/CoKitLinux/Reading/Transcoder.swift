import Foundation

/// Turns text into UTF-8 a piece at a time, with the C library's `iconv`.
final class Transcoder {
    private let converter: iconv_t

    /// Nil if the C library does not know the encoding.
    init?(from encoding: String.Encoding) {
        // Foundation's Shift JIS is Microsoft's, in which byte 5C is a backslash and not a yen sign.
        guard let name: String = encoding == .shiftJIS ? "CP932" : encoding.ianaName,
            let opened: iconv_t = iconv_open("UTF-8", name), Int(bitPattern: opened) != -1
        else { return nil }
        converter = opened
    }

    deinit {
        iconv_close(converter)
    }

    /// Converts all that `input` holds, but for half a character at its end, and passes on the end of the input.
    ///
    /// At bytes that are not valid, `output` ends with one that is not valid in UTF-8. So whoever reads it finds the
    /// fault in the right line, after all the lines before it.
    func convert(_ input: inout ReadBuffer, into output: inout ReadBuffer) {
        var stop: Int32 = E2BIG
        while stop == E2BIG {
            let (bytes, room): (UnsafeRawBufferPointer, UnsafeMutableRawBufferPointer) = (input.held, output.makeRoom())
            var from: UnsafeMutablePointer<CChar>? = .init(
                mutating: bytes.assumingMemoryBound(to: CChar.self).baseAddress)
            var to: UnsafeMutablePointer<CChar>? = room.assumingMemoryBound(to: CChar.self).baseAddress
            var (unread, unused): (Int, Int) = (bytes.count, room.count)
            stop = iconv(converter, &from, &unread, &to, &unused) < 0 ? errno : 0
            input.drop(bytes.count - unread)
            if unused < room.count { output.didRead(room.count - unused) }
        }
        let isFaulty: Bool = stop == EILSEQ || (stop == EINVAL && input.hasEnded)
        if isFaulty {
            output.makeRoom()[0] = 0xFF
            output.didRead(1)
        }
        if isFaulty || input.hasEnded { output.didRead(0) }
    }
}
