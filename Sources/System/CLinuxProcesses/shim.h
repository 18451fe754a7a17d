/* Starting and signalling a child process, with the calls that Swift's Glibc module leaves out. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc declares these only under _GNU_SOURCE, which a module cannot turn on for itself. The second needs 2.34. */
extern int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions, const char *path);
extern int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int from);

/* Swift 6 refuses `stdout`, which is a global variable. */
static inline void cokit_flush_standard_output(void) { fflush(stdout); }

/* A pipe with ends[ours] non-blocking. The child's end blocks, as programs expect, and is above the standard three,
   so that putting one pipe in its place cannot overwrite another. Returns 0 or an error number. */
static inline int cokit_child_pipe(int *ends, int ours) {
    if (syscall(SYS_pipe2, ends, O_CLOEXEC) != 0) return errno;
    int error = fcntl(ends[ours], F_SETFL, O_NONBLOCK) == 0 ? 0 : errno;
    int theirs = ends[!ours];
    if (!error && theirs <= STDERR_FILENO) {
        ends[!ours] = fcntl(theirs, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        error = ends[!ours] < 0 ? errno : 0;
        if (!error) close(theirs);
    }
    if (error) {
        close(ends[ours]);
        close(theirs);
    }
    return error;
}

/* Starts `program` with `streams` as its standard three descriptors and no others, and with no signal blocked or
   ignored. A negative stream, or a null `environment` or `directory`, means this process's. Returns 0 or an error
   number. */
static inline int cokit_spawn(pid_t *child, const char *program, char *const *arguments, char *const *environment,
                              const char *directory, const int *streams) {
    sigset_t none, all;
    sigemptyset(&none);
    /* sigfillset leaves out glibc's own two signals, which the child would then find ignored. */
    memset(&all, 0xFF, sizeof all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = 0;
    for (int number = 0; number <= STDERR_FILENO && !error; number++) {
        if (streams[number] >= 0) error = posix_spawn_file_actions_adddup2(&actions, streams[number], number);
    }
    if (!error) error = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (!error && directory) error = posix_spawn_file_actions_addchdir_np(&actions, directory);
    if (!error) {
        error = posix_spawnp(child, program, &actions, &attributes, arguments, environment ? environment : __environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* A descriptor that is readable once the child has ended, or else minus an error number. */
static inline int cokit_pidfd_open(pid_t child) {
    long descriptor = syscall(SYS_pidfd_open, child, 0);
    return descriptor < 0 ? -errno : (int)descriptor;
}

/* Unlike kill, it can never reach another process that was given the same number. Returns 0 or an error number. */
static inline int cokit_pidfd_signal(int descriptor, int number) {
    return syscall(SYS_pidfd_send_signal, descriptor, number, NULL, 0) == 0 ? 0 : errno;
}
