// Unmodified C libraries inside co_nonblocking, beside the other ways to call them. rows.py starts their servers.
import BenchKit

runWorkload(from: [
    "postgres": { try postgres($0, by: queryInScope) },
    "postgres-by-hand": { try postgres($0, by: queryByHand) },
    "postgres-on-blocking-threads": { try postgres($0, by: queryOnBlockingThread) },
    "hiredis": hiredisInScopes,
    "hiredis-on-threads": hiredisOnThreads,
    "hiredis-on-blocking-threads": hiredisOnBlockingThreads,
    "blocked-reads": blockedReads,
    "outside-lock": { lockCalls($0, in: .program) },
    "libc-lock": { lockCalls($0, in: .libc) },
    "outside-read": { readCalls($0, in: .program) },
    "libc-read": { readCalls($0, in: .libc) },
])
