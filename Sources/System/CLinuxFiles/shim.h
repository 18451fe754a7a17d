/* The file calls that Swift's Glibc module leaves out. Most of them fail rather than wait for a disk. */
#pragma once
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

/* glibc names these only under _GNU_SOURCE, which a module cannot turn on for itself. */
enum { COKIT_O_PATH = __O_PATH, COKIT_AT_EMPTY_PATH = 0x1000, COKIT_AT_STATX_DONT_SYNC = 0x4000, COKIT_RWF_NOWAIT = 8 };
enum { COKIT_RUSAGE_THREAD = 1 };

/* Fails with EAGAIN unless the whole path is in the kernel's cache, and always before Linux 5.12. */
static inline int cokit_open_cached(const char *path, int flags) {
    struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = RESOLVE_CACHED};
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

/* As fstat, but from what the kernel remembers: it asks no file server. */
static inline int cokit_cached_status(int descriptor, struct stat *status) {
    return fstatat(descriptor, "", status, COKIT_AT_EMPTY_PATH | COKIT_AT_STATX_DONT_SYNC);
}

/* Reads from the start of a file, and stops at the first byte that is not in the page cache. */
static inline ssize_t cokit_read_cached(int descriptor, void *bytes, size_t count) {
    struct iovec room = {bytes, count};
    return syscall(SYS_preadv2, descriptor, &room, 1L, 0L, 0L, (long)COKIT_RWF_NOWAIT);
}

/* Fills `records` with the next of a directory's `struct dirent`s. Unlike opendir, it needs no fstat and no 32 KiB. */
static inline ssize_t cokit_read_directory(int descriptor, void *records, size_t size) {
    return syscall(SYS_getdents64, descriptor, records, size);
}

/* How often the calling thread has gone to sleep. Losing its CPU does not count. */
static inline long cokit_thread_sleeps(void) {
    struct rusage usage;
    return syscall(SYS_getrusage, COKIT_RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

/* The file system's magic number, or 0. It may block. */
static inline unsigned cokit_file_system_type(int descriptor) {
    struct statfs about;
    return fstatfs(descriptor, &about) == 0 ? (unsigned)about.f_type : 0;
}
