import FeedKit
import Glibc

exit(FeedFetcher.run(Array(CommandLine.arguments.dropFirst())))
