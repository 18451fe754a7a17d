// The calls that programs make all day. The files in go/ do the same work.
import BenchKit

runWorkload(
    from: [
        "async-await": asyncAwait, "read-lock": readLock, "permit": permit, "string-channel": stringChannel,
        "sleepers": sleepers, "http-get": httpGet, "http-gets": httpGets, "read-files": readFiles, "search": search,
        "search-lines": searchLines,
        "walk": walk, "foundation-walk": foundationWalk,
    ].merging(wrapperWorkloads()) { first, _ in first })
