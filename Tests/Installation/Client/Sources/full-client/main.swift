import CoKitLinux
import Foundation

let note = URL(fileURLWithPath: CommandLine.arguments[1])
try Data("hello".utf8).write(to: note)
let contents = try co_run { try Data.co_contents(of: note).await() }
print("read \(String(decoding: contents, as: UTF8.self)), awaited \(awaitThroughTheDropIn(42))")
print("piped \(try readWithoutBlocking()), refused \(refusesAsAnIdentity(note))")
